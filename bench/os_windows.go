package main

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var getProcessMemoryInfo = windows.NewLazySystemDLL("psapi.dll").NewProc("GetProcessMemoryInfo")

func peakRSS() (int64, error) {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		size           uint32
		_              uint32
		peakWorkingSet uintptr
		_              [7]uintptr
	}
	counters.size = uint32(unsafe.Sizeof(counters))
	ok, _, err := getProcessMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size))
	if ok == 0 {
		return 0, err
	}
	return int64(counters.peakWorkingSet), nil
}
