//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func groupAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "flyball")
	if err == nil {
		_ = os.Remove(f.Name()) // it serves as well with a name
	}
	return f, err
}

func reapOrphans() {}

func pollUntil(int, func() bool) bool { return false }
