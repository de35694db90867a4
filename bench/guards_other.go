//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("this program needs Linux")

func limitFiles(int) error            { return errNeedsLinux }
func blockThread(time.Duration) error { return errNeedsLinux }
