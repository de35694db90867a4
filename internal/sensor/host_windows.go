package sensor

import (
	"syscall"
	"unsafe"
)

// Package syscall loads kernel32.dll from the system directory only.
var (
	kernel32             = syscall.NewLazyDLL("kernel32.dll")
	getProcessMemoryInfo = kernel32.NewProc("K32GetProcessMemoryInfo")
	globalMemoryStatusEx = kernel32.NewProc("GlobalMemoryStatusEx")
)

func cpuQuota() (float64, bool) { return 0, false }
func threadCeiling(int64) int64 { return unlimited }
func cgroupDirs() []string      { return nil }

// processMemoryCounters is PROCESS_MEMORY_COUNTERS_EX.
type processMemoryCounters struct {
	size         uint32
	_            uint32
	_            [8]uintptr
	privateUsage uintptr
}

// residentMemory returns the private memory that is committed, resident or not.
// The working set would include mapped files.
func residentMemory() (int64, bool) {
	if getProcessMemoryInfo.Find() != nil {
		return 0, false
	}
	var c processMemoryCounters
	c.size = uint32(unsafe.Sizeof(c))
	ok, _, _ := syscall.SyscallN(getProcessMemoryInfo.Addr(),
		uintptr(currentProcess), uintptr(unsafe.Pointer(&c)), uintptr(c.size))
	return int64(c.privateUsage), ok != 0
}

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	size          uint32
	_             uint32
	_             uint64
	availPhys     uint64 // free or on standby, which is the page cache
	_             uint64
	availPageFile uint64 // what this process can still commit
	_             [3]uint64
}

func memoryCeiling(own int64) (int64, bool) {
	if globalMemoryStatusEx.Find() != nil {
		return 0, false
	}
	var s memoryStatus
	s.size = uint32(unsafe.Sizeof(s))
	ok, _, _ := syscall.SyscallN(globalMemoryStatusEx.Addr(), uintptr(unsafe.Pointer(&s)))
	return own + int64(min(s.availPhys, s.availPageFile)), ok != 0
}
