//go:build unix

package progress

import "golang.org/x/sys/unix"

func enableEscapes(int) error { return nil }

// inBackground reports whether another job of the shell has the terminal.
func inBackground(fd int) bool {
	foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground != own
}
