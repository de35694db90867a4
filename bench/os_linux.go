package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// prepareChildren shrinks the thread stacks that children inherit. In a cgo
// build each counts in full against RLIMIT_DATA, so at the usual 8 MiB a few
// hundred blocked threads would hit the cap with memory that nobody touched.
func prepareChildren() error { return lowerLimit(syscall.RLIMIT_STACK, 256<<10) }

func capMemory() error { return lowerLimit(syscall.RLIMIT_DATA, memoryCap) }

func lowerLimit(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, to)
	return syscall.Setrlimit(resource, &limit)
}

// statusFile is opened at the start, since a run may use up every descriptor.
var statusFile, errStatusFile = os.Open("/proc/self/status")

// peakRSS avoids getrusage, whose peak starts from the parent's.
func peakRSS() (int64, error) {
	if errStatusFile != nil {
		return 0, errStatusFile
	}
	status, err := io.ReadAll(io.NewSectionReader(statusFile, 0, 1<<20))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("reading VmHWM: %w", err)
	}
	return kib << 10, nil
}
