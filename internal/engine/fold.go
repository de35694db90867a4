package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/site"
)

// Reduce is flyball.Reduce.
func Reduce[R any](ctx context.Context, s *Settings, n int, part func(ctx context.Context, lo, hi int) (R, error), merge func(a, b R) R) (total R, err error) {
	f := borrow[fold[R]]()
	f.part, f.merge, f.fromLeft = part, merge, s.Grain > 0
	err = runLoop(ctx, s, site.Of(part), n, true, f)
	if err == nil || s.KeepGoing {
		for _, p := range f.early {
			f.join(&f.total, p)
		}
		total = f.total.value
	}
	recycle(f)
	return total, err
}

// A fold merges neighbouring parts as soon as it has both, so a stuck part holds
// up only one value on each side of it.
type fold[R any] struct {
	part     func(ctx context.Context, lo, hi int) (R, error)
	merge    func(a, b R) R
	fromLeft bool // parts join only the total, so that fixed chunks give a reproducible result

	mu    sync.Mutex
	total partial[R]   // from index 0
	early []partial[R] // in order, each waiting for the one before

	// The loop uses these under the engine's lock, so they can't wait for a merge.
	held   atomic.Int64 // len(early)
	failed sync.Map     // the hi of each part that will never come, by its lo
}

// A partial is the merge of the parts from lo up to hi.
type partial[R any] struct {
	lo, hi int
	value  R
	valid  bool // some part has given it a value
}

func (f *fold[R]) run(ctx context.Context, lo, hi int, _ interrupt) (int, error) {
	value, err := f.part(ctx, lo, hi)
	if err != nil {
		return lo, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if p := (partial[R]{lo, hi, value, true}); lo == f.total.hi {
		f.join(&f.total, p)
	} else {
		f.keep(p)
	}
	if len(f.early) > 0 {
		f.catchUp()
	}
	return hi, nil
}

func (f *fold[R]) join(left *partial[R], right partial[R]) {
	if left.valid {
		right.value = f.merge(left.value, right.value)
	}
	left.hi, left.value, left.valid = right.hi, right.value, true
}

// keep adds p to the early parts.
func (f *fold[R]) keep(p partial[R]) {
	i, _ := slices.BinarySearchFunc(f.early, p.lo, func(q partial[R], lo int) int { return cmp.Compare(q.lo, lo) })
	f.early = slices.Insert(f.early, i, p)
	for _, left := range []int{i, i - 1} {
		if !f.fromLeft && left >= 0 && left+1 < len(f.early) && f.early[left].hi == f.early[left+1].lo {
			f.join(&f.early[left], f.early[left+1])
			f.early = slices.Delete(f.early, left+1, left+2)
		}
	}
}

// catchUp joins to the total the early parts that it has reached.
func (f *fold[R]) catchUp() {
	for len(f.early) > 0 {
		if f.early[0].lo == f.total.hi {
			f.join(&f.total, f.early[0])
			f.early[0], f.early = partial[R]{}, f.early[1:]
		} else if hi, ok := f.failed.LoadAndDelete(f.total.hi); ok {
			f.total.hi, _ = hi.(int)
		} else {
			break
		}
	}
	f.held.Store(int64(len(f.early)))
}

func (f *fold[R]) holding() int    { return int(f.held.Load()) }
func (f *fold[R]) skip(lo, hi int) { f.failed.Store(lo, hi) }
