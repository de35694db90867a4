// Package exit lets a verb of the command choose the exit code.
package exit

import (
	"errors"
	"fmt"
	"syscall"
)

// The codes that run and queue share with GNU parallel. Lower ones count failed jobs.
const (
	ManyFailed = 101
	ClosedPipe = 141 // as if SIGPIPE had ended the command
	Trouble    = 255 // of flyball's own
)

// An Error ends the command with Code. Err is printed first, unless it is nil.
type Error struct {
	Code int
	Err  error

	Signal syscall.Signal // if set, the command dies of it where the OS allows
}

// OrTrouble gives err the code Trouble, unless it is nil or has a code.
func OrTrouble(err error) error {
	if _, coded := errors.AsType[*Error](err); err == nil || coded {
		return err
	}
	return &Error{Code: Trouble, Err: err}
}

// Signalled ends the command as if it had not caught s. A shell reports that as
// 128+s too, but only a real death makes it leave a loop at Ctrl-C.
func Signalled(s syscall.Signal) *Error {
	e := &Error{Code: 128 + int(s)}
	if s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP { // Go dies quietly of no others
		e.Signal = s
	}
	return e
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprint("exit status ", e.Code)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
