package tree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// This file does without prometheus/procfs. That does not give the signals that a
// process ignores, and in v0.22 it took twice the CPU time and 145 allocations to
// read one process. Samples have a fixed share of a core, so they would come half
// as often, and jobs would pass a memory limit by twice as much.

// tick is USER_HZ, the unit of times in /proc.
const tick = 10 * time.Millisecond

func list() ([]int, bool) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] <= '9' {
			pid, _ := strconv.Atoi(name)
			pids = append(pids, pid)
		}
	}
	return pids, err == nil && len(pids) > 0
}

// slurp reads the start of a process's file in half the system calls of os.ReadFile.
func slurp(pid int, file string, buf []byte) ([]byte, error) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	n, err := unix.Read(fd, buf)
	return buf[:max(n, 0)], err
}

// numbers parses the first words of text into out. A word that is no number gives 0.
func numbers(text []byte, out []int64) (complete bool) {
	for i := range out {
		text = bytes.TrimSpace(text)
		if len(text) == 0 {
			return false
		}
		var word []byte
		word, text, _ = bytes.Cut(text, []byte(" "))
		if '0' <= word[0] && word[0] <= '9' {
			out[i], _ = strconv.ParseInt(string(word), 10, 64)
		}
	}
	return true
}

func read(pid int) (process, error) {
	var buf [1024]byte
	stat, err := slurp(pid, "stat", buf[:])
	if err != nil {
		return process{}, err
	}
	return parseStat(pid, stat)
}

// ownName is this process's name as its stat file has it.
var ownName = sync.OnceValue(func() []byte {
	comm, _ := os.ReadFile("/proc/self/comm")
	return fmt.Appendf(nil, " (%s) ", bytes.TrimSpace(comm))
})

var errStat = errors.New("malformed stat file")

// parseStat reads "PID (NAME) STATE PARENT GROUP ...", where NAME may hold anything.
func parseStat(pid int, stat []byte) (process, error) {
	const parent, group, childUser, childSystem, threads, ignored = 1, 2, 13, 14, 17, 30
	rest := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
	var n [ignored + 1]int64
	if !numbers(rest, n[:]) {
		return process{}, errStat
	}
	return process{
		pid: pid, parent: int(n[parent]), group: int(n[group]), threads: int(n[threads]), ignored: uint32(n[ignored]),
		namesake: bytes.Contains(stat, ownName()),
		running:  rest[0] == 'R',
		stopped:  rest[0] == 'T',
		dead:     (rest[0] == 'Z' || rest[0] == 'X') && n[threads] <= 1, // the main thread may end first
		reaped:   time.Duration(n[childUser]+n[childSystem]) * tick,
	}, nil
}

// mostThreads is how many of a process's threads are looked at. More finds a busy
// one among many that are idle, and makes samples dearer.
const mostThreads = 8

// threadRuns reports whether a thread is on a core or ready for one. A process's own
// state is that of its first thread, which often only waits for the others.
func threadRuns(pid int) bool {
	dir, err := os.Open("/proc/" + strconv.Itoa(pid) + "/task")
	if err != nil {
		return false
	}
	defer dir.Close()
	threads, _ := dir.Readdirnames(mostThreads) // none if it has gone
	return slices.ContainsFunc(threads, func(id string) bool {
		var buf [1024]byte
		stat, _ := slurp(pid, "task/"+id+"/stat", buf[:])
		thread, _ := parseStat(pid, stat) // zero if it has gone
		return thread.running
	})
}

func measure(pid int) (cpu time.Duration, memory, mapped int64) {
	// The clock that clock_getcpuclockid names is far finer than /proc's ticks.
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &t) // 0 if the process has gone

	// The shorter statm file would not do: it counts shared memory with files.
	var buf [statusSize]byte
	status, _ := slurp(pid, "status", buf[:])
	memory = kibibytes(status, "\nRssAnon:") + kibibytes(status, "\nRssShmem:")
	return time.Duration(t.Nano()), memory << 10, kibibytes(status, "\nRssFile:") << 10
}

// statusSize holds a status file as far as its sizes, for a user in up to 600 groups.
const statusSize = 8 << 10

// kibibytes returns the number after key in a status file, or 0.
func kibibytes(status []byte, key string) int64 {
	var n [1]int64
	_, rest, _ := bytes.Cut(status, []byte(key))
	numbers(rest, n[:])
	return n[0]
}

var ownPeak atomic.Int64

// Peak turns the ru_maxrss of a child into bytes, or 0 if it says nothing: the
// kernel starts a child's peak at its parent's.
func Peak(maxrss int64) int64 {
	if maxrss > ownPeak.Load() {
		var buf [statusSize]byte
		status, _ := slurp(self, "status", buf[:])
		if peak := kibibytes(status, "\nVmHWM:"); peak > 0 {
			ownPeak.Store(peak + peak/8) // the kernel's counts are approximate
		}
	}
	if maxrss <= ownPeak.Load() {
		return 0
	}
	return maxrss << 10
}
