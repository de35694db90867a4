package tree

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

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
	i := 0
	for word := range bytes.FieldsSeq(text) {
		if '0' <= word[0] && word[0] <= '9' {
			out[i], _ = strconv.ParseInt(string(word), 10, 64)
		}
		if i++; i == len(out) {
			return true
		}
	}
	return false
}

func read(pid int) (process, error) {
	var buf [512]byte
	stat, err := slurp(pid, "stat", buf[:])
	if err != nil {
		return process{}, err
	}
	return parseStat(pid, stat)
}

var errStat = errors.New("malformed stat file")

// parseStat reads "PID (NAME) STATE PARENT GROUP ...", where NAME may hold anything.
func parseStat(pid int, stat []byte) (process, error) {
	const parent, group, childUser, childSystem, threads = 1, 2, 13, 14, 17
	rest := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
	var n [threads + 1]int64
	if !numbers(rest, n[:]) {
		return process{}, errStat
	}
	return process{
		pid: pid, parent: int(n[parent]), group: int(n[group]), threads: int(n[threads]),
		stopped: rest[0] == 'T',
		dead:    (rest[0] == 'Z' || rest[0] == 'X') && n[threads] <= 1, // the main thread may end first
		reaped:  time.Duration(n[childUser]+n[childSystem]) * tick,
	}, nil
}

func measure(pid int) (cpu time.Duration, memory, mapped int64) {
	// The clock that clock_getcpuclockid names is far finer than /proc's ticks.
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &t) // 0 if the process has gone

	var buf [128]byte
	var pages [3]int64 // size, resident, and the resident that are backed by files
	statm, _ := slurp(pid, "statm", buf[:])
	numbers(statm, pages[:])
	size := int64(os.Getpagesize())
	return time.Duration(t.Nano()), max(pages[1]-pages[2], 0) * size, pages[2] * size
}

var ownPeak atomic.Int64

// Peak turns the ru_maxrss of a child into bytes, or 0 if it says nothing: the
// kernel starts a child's peak at its parent's.
func Peak(maxrss int64) int64 {
	if maxrss > ownPeak.Load() {
		var buf [4096]byte
		var kib [1]int64
		status, _ := slurp(self, "status", buf[:])
		if _, rest, _ := bytes.Cut(status, []byte("VmHWM:")); numbers(rest, kib[:]) {
			ownPeak.Store(kib[0] + kib[0]/8) // the kernel's counts are approximate
		}
	}
	if maxrss <= ownPeak.Load() {
		return 0
	}
	return maxrss << 10
}
