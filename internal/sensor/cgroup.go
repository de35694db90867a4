package sensor

import (
	"io/fs"
	"math"
	"path"
	"strings"
)

// A cgroup is one directory of a cgroup hierarchy.
type cgroup struct {
	dir  string
	v1   bool
	leaf bool // the process's own, not an ancestor
}

func (g cgroup) read(fsys fs.FS, file string) string {
	return text(fsys, path.Join(g.dir, file))
}

// cpuQuota returns the cores that g may use, +Inf if it has no quota.
func (g cgroup) cpuQuota(fsys fs.FS) float64 {
	var quotaText, periodText string
	if g.v1 {
		quotaText, periodText = g.read(fsys, "cpu.cfs_quota_us"), g.read(fsys, "cpu.cfs_period_us")
	} else {
		quotaText, periodText, _ = strings.Cut(g.read(fsys, "cpu.max"), " ")
	}
	quota, _ := number(quotaText)
	period, _ := number(periodText)
	if quota == 0 || period == 0 {
		return math.Inf(1)
	}
	return float64(quota) / float64(period)
}

// memoryCeiling returns g's limit less what others use of it, given that this
// process uses own.
func (g cgroup) memoryCeiling(fsys fs.FS, own int64) int64 {
	limit := g.memoryLimit(fsys)
	if limit == unlimited {
		return unlimited
	}
	return limit - max(g.memoryUsed(fsys)-own, 0)
}

func (g cgroup) memoryLimit(fsys fs.FS) int64 {
	if !g.v1 {
		// Past memory.high nothing is killed, but everything crawls.
		return min(bound(g.read(fsys, "memory.max")), bound(g.read(fsys, "memory.high")))
	}
	limit := bound(g.read(fsys, "memory.limit_in_bytes"))
	if g.leaf {
		// This covers the ancestors that a container can't see.
		limit = min(limit, bound(field(g.read(fsys, "memory.stat"), "hierarchical_memory_limit")))
	}
	return limit
}

// memoryUsed returns what g and its descendants hold that the kernel can't
// simply drop, or 0 if that is unknown. The plain usage would not do: caches
// fill any cgroup that reads files.
func (g cgroup) memoryUsed(fsys fs.FS) int64 {
	stat := g.read(fsys, "memory.stat")
	if g.v1 {
		// usage_in_bytes includes cached directory entries, which v1 doesn't itemise.
		used, _ := sum(stat, "total_rss", "total_shmem")
		return used
	}
	// Not "file", which includes tmpfs.
	caches, ok := sum(stat, "active_file", "inactive_file", "slab_reclaimable")
	if !ok {
		return 0
	}
	current, _ := number(g.read(fsys, "memory.current"))
	return max(current-caches, 0)
}
