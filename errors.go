package flyball

import (
	"fmt"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// Overloaded marks err as "the other side is too busy, and this item is safe to
// try again". The limit falls, and loops, groups and streams retry the item.
// [errors.Is] and [errors.As] see through the mark, and nil stays nil.
func Overloaded(err error) error { return OverloadedFor(err, 0) }

// maxRetryAfter bounds a server's say over how long a job stands still.
const maxRetryAfter = time.Hour

// OverloadedFor is [Overloaded] with the server's "retry after". The item waits
// at least that long, up to an hour. So does all other work on the limiter,
// unless the refusal came from a limit that was too high and is now lower.
func OverloadedFor(err error, retryAfter time.Duration) error {
	if err == nil {
		return nil
	}
	return &gate.Mark{Err: err, Overloaded: true, RetryAfter: max(0, min(retryAfter, maxRetryAfter))}
}

// IsOverloaded reports whether err carries the mark of [Overloaded]. An error
// whose retries have run out does not.
func IsOverloaded(err error) bool { return gate.Classify(err).Outcome == governor.Refused }

// An ItemError says which item of a loop or stream failed. It is returned as a
// pointer.
type ItemError struct {
	Index int
	Err   error
}

func (e ItemError) Error() string { return fmt.Sprintf("item %d: %v", e.Index, e.Err) }

// Unwrap returns the item's own error.
func (e ItemError) Unwrap() error { return e.Err }

// As lets [errors.As] fill an ItemError as well as a pointer to one.
func (e ItemError) As(target any) bool {
	p, ok := target.(*ItemError)
	if ok {
		*p = e
	}
	return ok
}

// A PanicError is a callback's panic, raised again on the caller's goroutine.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked
}

func (e *PanicError) Error() string { return fmt.Sprintf("%v\n\n%s", e.Value, e.Stack) }

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

func nilFunc(caller, name string) error {
	return fmt.Errorf("flyball.%s: %s is a nil function", caller, name)
}
