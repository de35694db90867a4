package sensor

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestPressureAndTaskRoom(t *testing.T) {
	fsys := fstest.MapFS{}
	for name, content := range map[string]string{
		"proc/self/cgroup":       "0::/a/b\n",
		"proc/self/mountinfo":    "1 0 0:1 / /cg rw - cgroup2 cgroup2 rw\n",
		"proc/stat":              "cpu  1 2 3 400 50 6\ncpu0 1 2 3 4 5 6\n",
		"proc/pressure/cpu":      "some avg10=0.00 total=7\nfull avg10=0.00 total=0\n",
		"proc/pressure/memory":   "some avg10=0.00 total=1\nfull avg10=0.00 total=1\n",
		"cg/a/b/memory.pressure": "some avg10=0.00 total=9\nfull avg10=0.00 total=5\n",
		"cg/a/b/pids.max":        "max\n",
		"cg/a/pids.max":          "100\n",
		"cg/a/pids.current":      "30\n",
		"proc/loadavg":           "0.1 0.1 0.1 1/200 999\n",
		"proc/1/status":          "Uid:\t0\t0\t0\t0\nThreads:\t50\n",
		"proc/2/status":          "Uid:\t1000\t0\t0\t0\nThreads:\t8\n",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	p := newProcFS(fsys)
	if got, want := p.pressure(), (Pressure{CPU: 7 * time.Microsecond, Memory: 5 * time.Microsecond, Idle: 4500 * time.Millisecond}); got != want {
		t.Errorf("pressure %+v, want %+v", got, want)
	}
	if got, want := [3]int64{p.cgroupTaskRoom(), p.userTaskRoom(1000, 64), p.userTaskRoom(1000, 5000)}, [3]int64{70, 56, 4800}; got != want {
		t.Errorf("room %v, want %v", got, want)
	}
}
