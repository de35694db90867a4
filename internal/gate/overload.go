package gate

import (
	"context"
	"errors"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// A Mark says whether the error beneath it is a refusal that may be retried.
// The outermost mark counts, so one can also take another back.
type Mark struct { //nolint:errname // it annotates an error and adds none
	Err        error
	Overloaded bool
	RetryAfter time.Duration
}

func (m *Mark) Error() string { return m.Err.Error() }
func (m *Mark) Unwrap() error { return m.Err }

// Classify turns an attempt's error into its result.
func Classify(err error) governor.Result {
	if err == nil {
		return governor.Result{}
	}
	if m, ok := errors.AsType[*Mark](err); ok && m.Overloaded {
		return governor.Result{Outcome: governor.Refused, RetryAfter: m.RetryAfter}
	}
	if errors.Is(err, context.Canceled) {
		return governor.Result{Outcome: governor.Cancelled}
	}
	return governor.Result{Outcome: governor.Failed, Exhausted: isExhaustion(err)}
}
