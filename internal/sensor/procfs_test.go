package sensor

import (
	"math"
	"testing"
	"testing/fstest"
)

type files map[string]string

func (f files) procFS() *procFS {
	fsys := fstest.MapFS{}
	for name, data := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(data)}
	}
	return newProcFS(fsys)
}

const (
	own = 100 // what the process uses, in the tables below

	meminfo  = "MemTotal:  64 kB\nMemFree:  1 kB\nMemAvailable:  10 kB\n"
	v2Mount  = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	v1Mounts = "31 22 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n" +
		"32 22 0:28 / /cg/cpu,cpuacct rw shared:5 master:1 - cgroup cgroup rw,cpu,cpuacct\n" +
		"33 22 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n"
	v2Stat      = "anon 250\nfile 600\nshmem 50\ninactive_file 400\nactive_file 150\nslab_reclaimable 50\n"
	v1Stat      = "rss 1\ntotal_cache 600\ntotal_rss_huge 7\ntotal_rss 250\ntotal_shmem 50\n"
	v1Unlimited = "9223372036854771712\n"
)

var hosts = []struct {
	name    string
	files   files
	cores   float64 // 0 for no quota
	ceiling int64   // 0 for none
}{
	{name: "nothing readable"},
	{name: "machine only", ceiling: own + 10<<10, files: files{"proc/meminfo": meminfo}},
	{name: "kernel without MemAvailable", files: files{"proc/meminfo": "MemFree: 1 kB\n"}},
	{name: "v2 leaves caches out and tmpfs in", cores: 1.5, ceiling: 800, files: files{
		"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a\n", "proc/self/mountinfo": v2Mount,
		"cg/a/cpu.max": "150000 100000\n", "cg/a/memory.max": "1000\n", "cg/a/memory.high": "max\n",
		"cg/a/memory.current": "900\n", "cg/a/memory.stat": v2Stat,
	}},
	{name: "v2 max", ceiling: own + 10<<10, files: files{
		"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a\n", "proc/self/mountinfo": v2Mount,
		"cg/a/cpu.max": "max 100000\n", "cg/a/memory.max": "max\n", "cg/a/memory.high": "max\n",
	}},
	{name: "v2 high, in a namespace", cores: 0.5, ceiling: 700, files: files{
		"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": v2Mount,
		"cg/cpu.max": "50000 100000\n", "cg/memory.max": "1000\n", "cg/memory.high": "700\n",
	}},
	{name: "v2 ancestor with a larger limit and less room", cores: 2, ceiling: 700, files: files{
		"proc/self/cgroup": "0::/a/b:c/d\n", "proc/self/mountinfo": v2Mount,
		"cg/a/b:c/d/cpu.max": "400000 100000\n", "cg/a/b:c/d/memory.max": "1000\n",
		"cg/a/cpu.max": "20000 10000\n", "cg/a/memory.max": "5000\n",
		"cg/a/memory.current": "5000\n", "cg/a/memory.stat": v2Stat,
		"cg/sibling/memory.max": "1\n",
	}},
	{name: "v2 usage that can't be told from cache", ceiling: 1000, files: files{
		"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": v2Mount,
		"cg/memory.max": "1000\n", "cg/memory.current": "1000\n",
	}},
	{name: "v2 outside the namespace", files: files{
		"proc/self/cgroup": "0::/../b\n", "proc/self/mountinfo": v2Mount, "cg/memory.max": "1\n",
	}},
	{name: "v2 mounted from outside the namespace", files: files{
		"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": "1 1 0:1 /.. /cg rw - cgroup2 none rw\n",
		"cg/memory.max": "1\n",
	}},
	{name: "escaped mount with no source", ceiling: 500, files: files{
		"proc/self/cgroup":    "0::/a\\x2db/c\n",
		"proc/self/mountinfo": `1 1 0:1 /a\134x2db /my\040cg rw - cgroup2  rw`,
		"my cg/c/memory.max":  "500\n",
	}},
	{name: "v1 nested", cores: 0.25, ceiling: 800, files: files{
		"proc/self/cgroup": "5:cpuset:/x\n4:cpu,cpuacct:/a/b\n3:memory:/m/n\n", "proc/self/mountinfo": v1Mounts,
		"cg/cpu,cpuacct/a/b/cpu.cfs_quota_us": "-1\n", "cg/cpu,cpuacct/a/b/cpu.cfs_period_us": "100000\n",
		"cg/cpu,cpuacct/a/cpu.cfs_quota_us": "25000\n", "cg/cpu,cpuacct/a/cpu.cfs_period_us": "100000\n",
		"cg/memory/m/n/memory.limit_in_bytes": v1Unlimited,
		"cg/memory/m/memory.limit_in_bytes":   "1000\n", "cg/memory/m/memory.stat": v1Stat,
	}},
	{name: "v1 unlimited", files: files{
		"proc/self/cgroup": "3:memory:/\n", "proc/self/mountinfo": v1Mounts,
		"cg/memory/memory.limit_in_bytes": v1Unlimited,
		"cg/memory/memory.stat":           "hierarchical_memory_limit " + v1Unlimited,
	}},
	{name: "v1 container under a hidden ancestor", ceiling: 400, files: files{
		"proc/self/cgroup": "3:memory:/docker/abc\n",
		"proc/self/mountinfo": "1 1 0:1 /docker/ab /other rw - cgroup cgroup rw,memory\n" +
			"2 1 0:1 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n",
		"other/c/memory.limit_in_bytes": "1\n", "other/memory.limit_in_bytes": "1\n",
		"cg/memory/memory.limit_in_bytes": v1Unlimited,
		"cg/memory/memory.stat":           v1Stat + "hierarchical_memory_limit 600\n",
	}},
	{name: "hybrid", cores: 3, ceiling: 1000, files: files{
		"proc/self/cgroup":     "0::/u\n3:memory:/m\n1:name=systemd:/s\n",
		"proc/self/mountinfo":  v1Mounts + "34 22 0:30 / /cg/unified rw - cgroup2 cgroup2 rw\n",
		"cg/unified/u/cpu.max": "300000 100000\n", "cg/memory/m/memory.limit_in_bytes": "1000\n",
	}},
	{name: "garbage in the limits", files: files{
		"proc/meminfo":     "MemAvailable: 999999999999999999 kB\n",
		"proc/self/cgroup": "0::/a\n", "proc/self/mountinfo": v2Mount,
		"cg/a/cpu.max": "100 0\n", "cg/cpu.max": "\x00", "cg/a/memory.max": "-5\n", "cg/memory.high": "1e3",
	}},
	{name: "garbage in the tables", files: files{
		"proc/meminfo": "MemAvailable:", "proc/self/cgroup": "::\n0::/\n0", "proc/self/mountinfo": " - \n1 2 - cgroup2 x y\n",
	}},
}

func TestLimits(t *testing.T) {
	for _, h := range hosts {
		t.Run(h.name, func(t *testing.T) {
			p := h.files.procFS()
			wantCores := h.cores
			if wantCores == 0 {
				wantCores = math.Inf(1)
			}
			if got := p.cpuQuota(); got != wantCores {
				t.Errorf("quota = %v, want %v", got, wantCores)
			}
			if got, ok := p.memoryCeiling(own); ok != (h.ceiling != 0) || (ok && got != h.ceiling) {
				t.Errorf("ceiling = %d, %v, want %d", got, ok, h.ceiling)
			}
		})
	}
}

func TestResidentMemory(t *testing.T) {
	for status, want := range map[string]int64{
		"Name:\tx\nRssAnon:\t  112 kB\nRssFile:\t 1480 kB\nRssShmem:\t 0 kB\n": 112 << 10,
		"RssAnon:\t  112 kB\nRssFile:\t 1480 kB\nRssShmem:\t 900 kB\n":         1012 << 10,
		"":                               0,
		"RssAnon:":                       0,
		"RssAnon: x kB":                  0,
		"RssAnon: 999999999999999999 kB": 0,
	} {
		got, ok := files{"proc/self/status": status}.procFS().residentMemory()
		if got != want || ok != (want != 0) {
			t.Errorf("%q: got %d, %v, want %d", status, got, ok, want)
		}
	}
	if _, ok := (files{}).procFS().residentMemory(); ok {
		t.Error("read a missing file")
	}
}

func FuzzFindCgroups(f *testing.F) {
	for _, h := range hosts {
		f.Add(h.files["proc/self/cgroup"], h.files["proc/self/mountinfo"])
	}
	f.Fuzz(func(t *testing.T, memberships, mounts string) {
		found := files{"proc/self/cgroup": memberships, "proc/self/mountinfo": mounts}.procFS().cgroups()
		for _, lineage := range [][]cgroup{found.cpu, found.memory} {
			if len(lineage) > 0 && !lineage[0].leaf {
				t.Errorf("%+v does not start at the process's own cgroup", lineage)
			}
		}
	})
}

func FuzzReadings(f *testing.F) {
	f.Add(meminfo, "RssAnon: 112 kB", "50000 100000\n", "1000\n", "900\n", v2Stat)
	f.Add("", "", "max 100000\n", v1Unlimited, "-1\n", v1Stat)
	f.Fuzz(func(t *testing.T, meminfo, status, cpuMax, limit, amount, stat string) {
		for _, host := range []files{{
			"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": v2Mount,
			"cg/cpu.max": cpuMax, "cg/memory.max": limit, "cg/memory.current": amount, "cg/memory.stat": stat,
		}, {
			"proc/self/cgroup": "2:cpu:/\n1:memory:/\n", "proc/self/mountinfo": v1Mounts,
			"cg/cpu,cpuacct/cpu.cfs_quota_us": limit, "cg/cpu,cpuacct/cpu.cfs_period_us": amount,
			"cg/memory/memory.limit_in_bytes": limit, "cg/memory/memory.stat": stat,
		}} {
			host["proc/meminfo"], host["proc/self/status"] = meminfo, status
			p := host.procFS()
			if quota := p.cpuQuota(); quota <= 0 || math.IsNaN(quota) {
				t.Errorf("quota = %v", quota)
			}
			resident, _ := p.residentMemory()
			if resident < 0 || resident > maxNumber {
				t.Errorf("resident = %d", resident)
			}
			if ceiling, _ := p.memoryCeiling(resident); ceiling > bound(limit) || ceiling < -2*maxNumber {
				t.Errorf("ceiling = %d under a limit of %q", ceiling, limit)
			}
		}
	})
}

func TestThreadCeiling(t *testing.T) {
	const limits = "Max stack size  8388608  unlimited  bytes\nMax processes  500  900  processes\n"
	for want, f := range map[int64]files{
		unlimited: {"proc/self/limits": "Max processes  unlimited  unlimited  processes\n"},
		500:       {"proc/self/limits": limits},
		280: {
			"proc/self/limits": limits, "proc/self/cgroup": "0::/a/b\n", "proc/self/mountinfo": v2Mount,
			"cg/a/b/pids.max": "max\n", "cg/a/pids.max": "300\n", "cg/a/pids.current": "120\n",
		},
	} {
		if got := f.procFS().threadCeiling(own); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
