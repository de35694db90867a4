package main

import (
	"time"

	"golang.org/x/sys/windows"
)

// block holds a thread, as a read from a slow disk does.
func block(d time.Duration) { windows.SleepEx(uint32(d.Milliseconds()), false) }
