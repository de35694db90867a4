//go:build unix

package main

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// block holds a thread, as a read from a slow disk does.
func block(d time.Duration) {
	timeout := unix.NsecToTimeval(int64(d))
	for {
		if _, err := unix.Select(0, nil, nil, nil, &timeout); err != syscall.EINTR {
			return
		}
	}
}
