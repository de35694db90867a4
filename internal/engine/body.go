package engine

import (
	"context"
	"sync"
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

// bodies keeps those of loops that have ended, so that a small loop need not allocate one.
var bodies sync.Pool

func borrow[B any]() *B {
	if b, ok := bodies.Get().(*B); ok {
		return b
	}
	return new(B)
}

func recycle[B any](b *B) {
	var zero B
	*b = zero
	bodies.Put(b)
}

// ForEach is flyball.ForEach.
func ForEach[T any](ctx context.Context, s *Settings, items []T, fn func(context.Context, T) error) error {
	b := borrow[eachBody[T]]()
	b.items, b.fn = items, fn
	err := runLoop(ctx, s, site.Of(fn), len(items), false, withNeeds(s, items, b))
	recycle(b)
	return err
}

type eachBody[T any] struct {
	items []T
	fn    func(context.Context, T) error
}

func (b *eachBody[T]) run(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
	fn := b.fn
	for i, item := range b.items[lo:hi] {
		if stop.raised() {
			return lo + i, nil
		}
		if err := fn(ctx, item); err != nil {
			return lo + i, err
		}
	}
	return hi, nil
}

// Map is flyball.Map, into results.
func Map[T, R any](ctx context.Context, s *Settings, items []T, results []R, fn func(context.Context, T) (R, error)) error {
	b := borrow[mapBody[T, R]]()
	b.items, b.results, b.fn = items, results, fn
	err := runLoop(ctx, s, site.Of(fn), len(items), false, withNeeds(s, items, b))
	recycle(b)
	return err
}

type mapBody[T, R any] struct {
	items   []T
	results []R
	fn      func(context.Context, T) (R, error)
}

func (b *mapBody[T, R]) run(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
	fn, results := b.fn, b.results[lo:hi]
	for i, item := range b.items[lo:hi] {
		if stop.raised() {
			return lo + i, nil
		}
		r, err := fn(ctx, item)
		if err != nil {
			return lo + i, err
		}
		results[i] = r
	}
	return hi, nil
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
