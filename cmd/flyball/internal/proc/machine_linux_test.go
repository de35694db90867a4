package proc

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestPressureAndTaskRoom(t *testing.T) {
	stat := func(threads string) string {
		return "1 (a) S" + strings.Repeat(" 0", 16) + " " + threads + strings.Repeat(" 0", 32)
	}
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"proc/stat":              "cpu  1 2 3 400 50 6\ncpu0 1 2 3 4 5 6\n",
		"proc/pressure/cpu":      "some avg10=0.00 total=7\nfull avg10=0.00 total=0\n",
		"proc/pressure/memory":   "some avg10=0.00 total=1\nfull avg10=0.00 total=1\n",
		"cg/a/b/memory.pressure": "some avg10=0.00 total=9\nfull avg10=0.00 total=5\n",
		"cg/a/b/pids.max":        "max\n",
		"cg/a/pids.max":          "100\n",
		"cg/a/pids.current":      "30\n",
		"proc/loadavg":           "0.1 0.1 0.1 1/200 999\n",
		"proc/1/status":          "Uid:\t0\t0\t0\t0\n",
		"proc/1/stat":            stat("50"),
		"proc/2/status":          "Uid:\t1000\t0\t0\t0\n",
		"proc/2/stat":            stat("8"),
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	root := t.TempDir()
	must(t, os.CopyFS(root, files))
	d, cgroups := procDir(root+"/proc"), []string{root + "/cg/a/b", root + "/cg/a", root + "/cg"}
	if got, want := d.pressure(cgroups), (pressure{cpu: 7 * time.Microsecond, memory: 5 * time.Microsecond, idle: 4500 * time.Millisecond}); got != want {
		t.Errorf("pressure %+v, want %+v", got, want)
	}
	if got, want := [3]int64{cgroupTaskRoom(cgroups), d.userTaskRoom(1000, 64), d.userTaskRoom(1000, 5000)}, [3]int64{70, 56, 4800}; got != want {
		t.Errorf("room %v, want %v", got, want)
	}
}
