package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/flyball-go/flyball/internal/site"
)

// Reduce is flyball.Reduce.
func Reduce[R any](ctx context.Context, s *Settings, n int, part func(ctx context.Context, lo, hi int) (R, error), merge func(a, b R) R) (R, error) {
	f := &fold[R]{part: part, merge: merge}
	err := runLoop(ctx, s, site.Of(part), n, true, f)
	if err == nil {
		return f.total, nil
	}
	if !s.KeepGoing {
		var zero R
		return zero, err
	}
	for _, lo := range slices.Sorted(maps.Keys(f.early)) {
		f.absorb(f.early[lo])
	}
	return f.total, err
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

func (f *fold[R]) run(ctx context.Context, lo, hi int, _ interrupt) (int, error) {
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
