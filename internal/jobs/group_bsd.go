//go:build unix && !linux

package jobs

import "syscall"

func groupAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func pollUntil(int, func() bool) bool { return false }
