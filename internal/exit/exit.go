// Package exit lets a verb of the command choose the exit code.
package exit

import "fmt"

// An Error ends the command with Code. Err is printed first, unless it is nil.
type Error struct {
	Code int
	Err  error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprint("exit status ", e.Code)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
