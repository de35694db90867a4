package sensor

import (
	"os"
	"runtime"
	"slices"
	"testing"
)

func TestCgroupDirsPutTheProcessesOwnFirst(t *testing.T) {
	for _, c := range []struct {
		memberships, mounts string
		want                []string
	}{
		{"", "", nil},
		{"0::/a/b\n", v2Mount, []string{"/cg/a/b", "/cg/a", "/cg"}},
		{"2:cpu,cpuacct:/c\n1:memory:/m\n", v1Mounts, []string{"/cg/memory/m", "/cg/cpu,cpuacct/c", "/cg/memory", "/cg/cpu,cpuacct"}},
	} {
		p := files{"proc/self/cgroup": c.memberships, "proc/self/mountinfo": c.mounts}.procFS()
		if got := p.cgroups().dirs(); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.memberships, got, c.want)
		}
	}
}

func TestMachineIgnoresGOMAXPROCS(t *testing.T) {
	m := ReadMachine()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := ReadMachine().Cores; got != m.Cores || got <= 0 || got > float64(runtime.NumCPU()) {
		t.Errorf("%v cores, and %v with GOMAXPROCS at 1", m.Cores, got)
	}
	known := slices.Contains([]string{"linux", "darwin", "windows"}, runtime.GOOS)
	if m.FreeMemory <= 0 || known == (m.FreeMemory == unlimited) {
		t.Errorf("%d bytes are free", m.FreeMemory)
	}
	if len(m.Cgroups) > 0 {
		if _, err := os.Stat(m.Cgroups[len(m.Cgroups)-1]); err != nil {
			t.Error(err)
		}
	}
}
