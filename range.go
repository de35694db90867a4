package flyball

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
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
	c, err := configureRange("Range", n, opts)
	if err != nil {
		return err
	}
	return runLoop(ctx, c, n, true, rangeBody(fn))
}

type rangeBody func(ctx context.Context, lo, hi int) error

func (f rangeBody) run(ctx context.Context, lo, hi int, _ alarm) (int, error) {
	if err := f(ctx, lo, hi); err != nil {
		return lo, err
	}
	return hi, nil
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
	c, err := configureRange("Reduce", n, opts)
	if err != nil {
		return zero, err
	}
	f := &fold[R]{part: part, merge: merge}
	if err = runLoop(ctx, c, n, true, f); err == nil {
		return f.total, nil
	}
	if !c.keepGoing {
		return zero, err
	}
	for _, lo := range slices.Sorted(maps.Keys(f.early)) {
		f.absorb(f.early[lo])
	}
	return f.total, err
}

func configureRange(caller string, n int, opts []Option) (*config, error) {
	if n < 0 {
		return nil, fmt.Errorf("flyball.%s: n is %d, and must not be negative", caller, n)
	}
	return configure(caller, forLoop, opts)
}

// A fold merges parts from the left, so fixed chunks give a reproducible result.
type fold[R any] struct {
	part  func(ctx context.Context, lo, hi int) (R, error)
	merge func(a, b R) R

	mu    sync.Mutex
	total R
	next  int                // the first index that total lacks
	early map[int]partial[R] // by lo: parts that wait for the one before
}

type partial[R any] struct {
	value R
	hi    int
}

func (f *fold[R]) run(ctx context.Context, lo, hi int, _ alarm) (int, error) {
	value, err := f.part(ctx, lo, hi)
	if err != nil {
		return lo, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	p := partial[R]{value, hi}
	if lo != f.next {
		if f.early == nil {
			f.early = make(map[int]partial[R])
		}
		f.early[lo] = p
		return hi, nil
	}
	for ok := true; ok; p, ok = f.early[f.next] {
		delete(f.early, f.next)
		f.absorb(p)
	}
	return hi, nil
}

func (f *fold[R]) absorb(p partial[R]) {
	if f.next > 0 {
		p.value = f.merge(f.total, p.value)
	}
	f.total, f.next = p.value, p.hi
}
