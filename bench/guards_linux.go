package main

import (
	"errors"
	"syscall"
	"time"
)

func limitFiles(n int) error { return lowerLimit(syscall.RLIMIT_NOFILE, uint64(n)) }

// blockThread waits as a read from a slow disk does.
func blockThread(d time.Duration) error {
	for left := syscall.NsecToTimespec(int64(d)); ; {
		if err := syscall.Nanosleep(&left, &left); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
