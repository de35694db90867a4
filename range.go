package flyball

import (
	"context"
	"fmt"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
)

// Range covers the indexes from 0 up to n with calls of fn, each for those from
// lo up to hi. It suits work of nanoseconds an index, and calls that have a cost
// of their own. An error is returned in an [*ItemError] whose Index is the call's lo.
//
// A call can't be split once it has begun. If a few indexes may be vastly
// slower than those before them, use [ForEach] or [WithGrain].
func Range(ctx context.Context, n int, fn func(ctx context.Context, lo, hi int) error, opts ...Option) error {
	if fn == nil {
		return nilFunc("Range", "fn")
	}
	s, err := configureRange("Range", n, opts)
	if err != nil {
		return err
	}
	return engine.Range(ctx, s, n, fn)
}

// Reduce is [Range] with a result for each call. It merges neighbours in index
// order, one merge at a time, so merge must be associative and need not be
// commutative. With n = 0 it returns the zero R.
//
// After an error the result is the zero R; with [ContinueOnError], it is the
// merge of the parts that succeeded.
func Reduce[R any](ctx context.Context, n int, part func(ctx context.Context, lo, hi int) (R, error), merge func(a, b R) R, opts ...Option) (R, error) {
	var zero R
	switch {
	case part == nil:
		return zero, nilFunc("Reduce", "part")
	case merge == nil:
		return zero, nilFunc("Reduce", "merge")
	}
	s, err := configureRange("Reduce", n, opts)
	if err != nil {
		return zero, err
	}
	return engine.Reduce(ctx, s, n, part, merge)
}

func configureRange(caller string, n int, opts []Option) (*engine.Settings, error) {
	if n < 0 {
		return nil, fmt.Errorf("flyball.%s: n is %d, and must not be negative", caller, n)
	}
	return configure(caller, config.Range, opts)
}
