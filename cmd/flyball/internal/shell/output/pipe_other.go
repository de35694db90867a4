//go:build !unix

package output

import (
	"os"
	"syscall"
)

// ready is never read, as pipes here have no deadline to pass.
type ready struct{ *os.File }

// hasWriter reports whether the pipe may have a writer. Here only its end tells.
func hasWriter(*os.File) bool { return true }

// Unread reports whether f is a pipe whose reader is known to have gone.
func Unread(*os.File) bool { return false }

// ErrClosedPipe is what a write to such a pipe gives: ERROR_NO_DATA.
const ErrClosedPipe = syscall.Errno(232)
