package engine

import (
	"context"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/site"
)

// A body calls the user's function.
type body interface {
	// run does items from lo until hi, an error or an interruption. It returns the
	// first that did not succeed, and that item's error if it ran.
	run(ctx context.Context, lo, hi int, stop interrupt) (int, error)
}

// An interrupt asks chunks to stop between items. Checking it costs a load, which
// even items of a nanosecond can afford.
type interrupt struct {
	count *atomic.Uint32
	seen  uint32
}

func (i interrupt) raised() bool { return i.count.Load() != i.seen }

// ForEach is flyball.ForEach.
func ForEach[T any](ctx context.Context, s *Settings, items []T, fn func(context.Context, T) error) error {
	return runLoop(ctx, s, site.Of(fn), len(items), false, bodyFunc(func(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
		for i, item := range items[lo:hi] {
			if stop.raised() {
				return lo + i, nil
			}
			if err := fn(ctx, item); err != nil {
				return lo + i, err
			}
		}
		return hi, nil
	}))
}

// Map is flyball.Map, into results.
func Map[T, R any](ctx context.Context, s *Settings, items []T, results []R, fn func(context.Context, T) (R, error)) error {
	return runLoop(ctx, s, site.Of(fn), len(items), false, bodyFunc(func(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
		for i := lo; i < hi; i++ {
			if stop.raised() {
				return i, nil
			}
			r, err := fn(ctx, items[i])
			if err != nil {
				return i, err
			}
			results[i] = r
		}
		return hi, nil
	}))
}

type bodyFunc func(ctx context.Context, lo, hi int, stop interrupt) (int, error)

func (f bodyFunc) run(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
	return f(ctx, lo, hi, stop)
}

// Range is flyball.Range.
func Range(ctx context.Context, s *Settings, n int, fn func(ctx context.Context, lo, hi int) error) error {
	return runLoop(ctx, s, site.Of(fn), n, true, rangeBody(fn))
}

type rangeBody func(ctx context.Context, lo, hi int) error

func (f rangeBody) run(ctx context.Context, lo, hi int, _ interrupt) (int, error) {
	if err := f(ctx, lo, hi); err != nil {
		return lo, err
	}
	return hi, nil
}
