package sensor

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

func cpuQuota() (float64, bool) { return 0, false }
func threadCeiling(int64) int64 { return unlimited }
func cgroupDirs() []string      { return nil }

// rusageInfo is struct rusage_info_v0 of <sys/resource.h>.
type rusageInfo struct {
	_             [16]byte
	_             [7]uint64
	physFootprint uint64
	_             [2]uint64
}

// residentMemory returns the physical footprint, which Activity Monitor shows
// as "Memory". It makes the system call behind libproc's proc_pid_rusage,
// because that function is out of reach without cgo.
func residentMemory() (int64, bool) {
	if runtime.GOOS == "ios" {
		return 0, false // only system libraries may make system calls there
	}
	const callPIDRusage, flavorV0 = 9, 0
	var info rusageInfo
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO,
		callPIDRusage, uintptr(os.Getpid()), flavorV0, 0, uintptr(unsafe.Pointer(&info)), 0)
	return int64(info.physFootprint), errno == 0
}

// memoryCeiling counts as available the pages that are free, cache files or
// may be purged. What compressing other processes would yield is left out.
func memoryCeiling(own int64) (int64, bool) {
	var pages int64
	for _, name := range []string{"vm.page_free_count", "vm.page_pageable_external_count", "vm.page_purgeable_count"} {
		n, err := syscall.SysctlUint32(name)
		if err != nil {
			return 0, false // a part alone would look like a shortage
		}
		pages += int64(n)
	}
	return own + pages*int64(os.Getpagesize()), true
}
