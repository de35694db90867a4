package tree

import (
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func list() ([]int, bool) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids, err == nil
}

var ownName = sync.OnceValue(func() string {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", self)
	if err != nil {
		return ""
	}
	return unix.ByteSliceToString(k.Proc.P_comm[:])
})

func read(pid int) (process, error) {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB of <sys/proc.h>
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return process{
		pid: pid, parent: int(k.Eproc.Ppid), group: int(k.Eproc.Pgid), threads: 1, ignored: k.Proc.P_sigignore,
		namesake: unix.ByteSliceToString(k.Proc.P_comm[:]) == ownName(),
		stopped:  k.Proc.P_stat == stopped, dead: k.Proc.P_stat == zombie,
	}, nil
}

// rusageInfo is struct rusage_info_v1 of <sys/resource.h>. Times are in ticks.
type rusageInfo struct {
	_                      [16]byte
	user, system           uint64
	_                      [4]uint64
	resident, footprint    uint64
	_                      [2]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

var tickSeconds = sync.OnceValue(func() float64 {
	if hertz, err := unix.SysctlUint64("hw.tbfrequency"); err == nil && hertz > 0 {
		return 1 / float64(hertz)
	}
	return 1e-9
})

// measure makes the system call behind proc_pid_rusage, which is out of reach without cgo.
func threadRuns(int) bool { return false }

func measure(pid int) (cpu time.Duration, memory, mapped int64) {
	const callPIDRusage, flavorV1 = 9, 1
	var r rusageInfo // left zero on failure
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDRusage, uintptr(pid), flavorV1, 0, uintptr(unsafe.Pointer(&r)), 0)
	seconds := float64(r.user+r.system+r.childUser+r.childSystem) * tickSeconds()
	return time.Duration(seconds * float64(time.Second)), int64(r.footprint), max(int64(r.resident)-int64(r.footprint), 0)
}

// Peak turns the ru_maxrss of a child into bytes.
func Peak(maxrss int64) int64 { return maxrss }
