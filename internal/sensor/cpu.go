package sensor

import (
	"runtime"
	"time"
)

// quotaTTL is how long a CPU quota is trusted. Longer is slower to notice a
// resized container; shorter reads a file or two per cgroup level more often.
const quotaTTL = time.Second

var quotaCache = newSlowCache(quotaTTL, cpuQuota)

// CPUTime returns the user and system CPU time that this process has used,
// and whether the OS told. The time of threads that are running now may lag by
// a scheduler tick: 1 to 10 ms on Linux, about 16 ms on Windows.
func CPUTime() (time.Duration, bool) { return cpuTime() }

// Cores returns how many cores this process can keep busy: the tightest of
// GOMAXPROCS and the quotas of its cgroup and that cgroup's ancestors. It is
// positive, and may be less than 1.
func Cores() float64 { return withinQuota(runtime.GOMAXPROCS(0)) }

func withinQuota(cores int) float64 {
	if quota, ok := quotaCache.get(wallClock()); ok {
		return min(float64(cores), quota)
	}
	return float64(cores)
}
