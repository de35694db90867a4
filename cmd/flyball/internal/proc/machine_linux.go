package proc

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// readPressure returns the stalls of the first of cgroups, or else of the machine.
func readPressure(cgroups []string) pressure { return procDir("/proc").pressure(cgroups) }

// taskRoom returns how many more processes and threads RLIMIT_NPROC and the pids.max
// of cgroups allow, or math.MaxInt64.
func taskRoom(cgroups []string) int64 {
	room := cgroupTaskRoom(cgroups)
	var limit unix.Rlimit
	// The kernel does not hold root to the limit.
	if uid := os.Getuid(); uid != 0 && unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil && limit.Cur < math.MaxInt32 {
		room = min(room, procDir("/proc").userTaskRoom(uid, int64(limit.Cur)))
	}
	return room
}

func cgroupTaskRoom(cgroups []string) int64 {
	room := int64(math.MaxInt64)
	for _, dir := range cgroups {
		if limit, err := strconv.ParseInt(text(dir, "pids.max"), 10, 64); err == nil {
			current, _ := strconv.ParseInt(text(dir, "pids.current"), 10, 64)
			room = min(room, limit-current)
		}
	}
	return room
}

// A procDir is where the proc file system is mounted.
type procDir string

func (d procDir) pressure(cgroups []string) pressure {
	p := pressure{cpu: d.stalled(cgroups, "cpu", "some"), memory: d.stalled(cgroups, "memory", "full")}
	if fs, err := procfs.NewFS(string(d)); err == nil {
		stat, _ := fs.Stat() // zero on failure
		p.idle = time.Duration((stat.CPUTotal.Idle + stat.CPUTotal.Iowait) * float64(time.Second))
	}
	return p
}

// stalled reads a total from lines of "KIND avg10=A avg60=B avg300=C total=MICROSECONDS".
// Package procfs parses these for the machine, but not for a cgroup.
func (d procDir) stalled(cgroups []string, resource, kind string) time.Duration {
	var table string
	if len(cgroups) > 0 {
		table = text(cgroups[0], resource+".pressure")
	}
	if table == "" {
		table = text(string(d), "pressure", resource)
	}
	for line := range strings.SplitSeq(table, "\n") {
		if _, total, ok := strings.Cut(line, "total="); ok && strings.HasPrefix(line, kind) {
			n, _ := strconv.ParseInt(total, 10, 64)
			return time.Duration(n) * time.Microsecond
		}
	}
	return 0
}

// userTaskRoom returns what the threads of a user's processes leave of limit.
func (d procDir) userTaskRoom(uid int, limit int64) int64 {
	// Counting them is slow, and far from the limit everyone's will do. Package
	// procfs leaves that number out of "LOAD LOAD LOAD RUNNING/ALL LAST".
	_, rest, _ := strings.Cut(text(string(d), "loadavg"), "/")
	word, _, _ := strings.Cut(rest, " ")
	if all, err := strconv.ParseInt(word, 10, 64); err == nil && all < limit/2 {
		return limit - all
	}
	fs, err := procfs.NewFS(string(d))
	if err != nil {
		return limit
	}
	all, _ := fs.AllProcs() // none on failure
	for _, p := range all {
		if status, err := p.NewStatus(); err == nil && status.UIDs[0] == uint64(uid) {
			stat, _ := p.Stat() // zero if it has gone
			limit -= int64(stat.NumThreads)
		}
	}
	return limit
}

// text returns the trimmed contents of a file, or nothing if it can't be read.
func text(path ...string) string {
	b, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(b))
}

// runnable returns how many threads want a CPU now, besides the one that asks.
func runnable() (n int, ok bool) {
	var average float64
	_, err := fmt.Sscanf(text("/proc/loadavg"), "%f %f %f %d/", &average, &average, &average, &n)
	return n - 1, err == nil
}

// swapped returns how many pages have been swapped in and out.
func swapped() (in, out int64) {
	_, rest, _ := strings.Cut(text("/proc/vmstat"), "\npswpin ")
	_, _ = fmt.Sscanf(rest, "%d\npswpout %d", &in, &out) // a kernel with no swap has neither
	return in, out
}
