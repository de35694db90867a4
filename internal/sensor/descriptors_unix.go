//go:build unix

package sensor

import (
	"math"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// A count is trusted for openTime for each descriptor that is left, which is far quicker than
	// they can be opened, up to descriptorsTTL. Longer saves system calls, and misses more peaks.
	openTime       = 50 * time.Nanosecond
	descriptorsTTL = 10 * time.Millisecond

	// One that took a listing is trusted for listTime for each that is open, which keeps
	// listings to a few percent of one core.
	listTime = 10 * time.Microsecond
)

var descriptors struct {
	sync.Mutex
	level   Level
	at, ttl time.Duration
}

// readDescriptors keeps the last level if it can't take another.
func readDescriptors(now time.Duration) Level {
	d := &descriptors
	d.Lock()
	defer d.Unlock()
	if (now - d.at).Abs() < d.ttl {
		return d.level
	}
	var listed time.Duration
	open, ok := countDescriptors()
	if !ok {
		open, ok = listDescriptors()
		listed = time.Duration(open) * listTime
	}
	var limit syscall.Rlimit
	if ok && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		d.level = countLevel(open, int64(min(limit.Cur, math.MaxInt32)))
	}
	d.at, d.ttl = now, max(listed, min(time.Duration(d.level.Room)*openTime, descriptorsTTL))
	return d.level
}

// countDescriptors works since Linux 6.2, which gives the count as the size of a directory.
func countDescriptors() (int64, bool) {
	var dir syscall.Stat_t
	ok := runtime.GOOS == "linux" && syscall.Stat("/proc/self/fd", &dir) == nil
	return dir.Size, ok && dir.Size > 0
}

func listDescriptors() (int64, bool) {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return 0, false
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return int64(len(names)) - 1, err == nil // one is dir itself
}
