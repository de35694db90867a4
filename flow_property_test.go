package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
)

// A plan is random work, and a record of what became of it.
type plan struct {
	*rand.Rand
	items     []plannedItem
	opts      []flyball.Option
	keepGoing bool
	grained   bool
	cancelAt  int // an item that cancels the caller's context, or -1
	cancel    func()
	running   atomic.Int64
}

type plannedItem struct {
	cost           time.Duration
	bad            bool
	refusals, runs int
}

// eachPlan runs test for many seeds. Bubbles fail it if a goroutine is left behind.
func eachPlan(t *testing.T, test func(context.Context, *testing.T, *plan)) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			eachClock(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(soon(t))
				defer cancel()
				p := newPlan(seed)
				p.cancel = cancel
				test(ctx, t, p)
				if n := p.running.Load(); n != 0 {
					t.Errorf("%d callbacks outlived the call", n)
				}
				if i := slices.IndexFunc(p.items, func(item plannedItem) bool { return item.runs > 1 }); i >= 0 {
					t.Errorf("item %d ran twice", i)
				}
			})
		})
	}
}

func newPlan(seed uint64) *plan {
	p := &plan{Rand: rand.New(rand.NewPCG(seed, 0)), cancelAt: -1}
	n := p.IntN(1 << p.IntN(12))
	p.items = make([]plannedItem, n)
	if n == 0 {
		return p
	}
	for range p.IntN(10) {
		p.items[p.IntN(n)].cost = time.Duration(p.IntN(4000)) * time.Microsecond
	}
	for range p.IntN(3) {
		p.items[p.IntN(n)].bad = true
	}
	if p.IntN(3) == 0 {
		p.items[p.IntN(n)].refusals = 1
	}
	if p.IntN(5) == 0 {
		p.cancelAt = p.IntN(n)
	}
	if p.keepGoing = p.IntN(2) == 0; p.keepGoing {
		p.opts = append(p.opts, flyball.ContinueOnError())
	}
	p.maybe(flyball.WithMax(1 + p.IntN(4)))
	p.grained = p.maybe(flyball.WithGrain(1 + p.IntN(50)))
	p.maybe(flyball.WithSize(func(i int) int64 { return int64(i%5) << (i % 40) }))
	p.maybe(flyball.WithLimiter(flyball.NewLimiter()))
	return p
}

func (p *plan) maybe(opt flyball.Option) bool {
	chosen := p.IntN(4) == 0
	if chosen {
		p.opts = append(p.opts, opt)
	}
	return chosen
}

func (p *plan) do(_ context.Context, i int) (int, error) {
	p.running.Add(1)
	defer p.running.Add(-1)
	item := &p.items[i]
	time.Sleep(item.cost)
	if i == p.cancelAt {
		p.cancel()
	}
	if item.refusals > 0 {
		item.refusals--
		return 0, flyball.Overloaded(errBusy)
	}
	if item.runs++; item.bad {
		return 0, errBoom
	}
	return i, nil
}

// check reads a stream up to a random break, and expects each item or its error
// in its place, unless the stream is unordered.
func (p *plan) check(ctx context.Context, t *testing.T, results flyball.Source[[]int], ordered bool) {
	seen, total, breakAt, over := make([]bool, len(p.items)), 0, p.IntN(4*len(p.items)+1), false
	for items, err := range results.All(ctx) {
		failure, failed := errors.AsType[*flyball.ItemError](err)
		switch {
		case over:
			t.Fatalf("got %v, %v after the end", items, err)
		case failed:
			items, over = []int{failure.Index}, !p.keepGoing
		case errors.Is(err, context.Canceled) && p.cancelAt >= 0:
			over = true
		default:
			must(t, err)
		}
		for _, i := range items {
			if seen[i] || ordered && i != total || failed != p.items[i].bad {
				t.Fatalf("got item %d and %v in place %d", i, err, total)
			}
			seen[i] = true
			if total++; total == breakAt {
				return
			}
		}
	}
	if !over && total != len(p.items) {
		t.Errorf("got %d of %d items, and no error", total, len(p.items))
	}
}

func TestRandomStreams(t *testing.T) {
	eachPlan(t, func(ctx context.Context, t *testing.T, p *plan) {
		p.maybe(flyball.WithBuffer(1 + p.IntN(40)))
		if !p.grained {
			p.maybe(modulo(1 + p.IntN(9)))
		}
		first := flyball.Stream(count(len(p.items)), same, p.opts...)
		unordered := p.maybe(flyball.Unordered())
		p.check(ctx, t, flyball.Stream(flyball.Stream(first, p.do, p.opts...), func(_ context.Context, i int) ([]int, error) {
			return []int{i}, nil
		}, p.opts...), !unordered)
	})
}

func TestRandomBatches(t *testing.T) {
	eachPlan(t, func(ctx context.Context, t *testing.T, p *plan) {
		p.maybe(flyball.WithBuffer(1 + p.IntN(40)))
		in := flyball.Stream(count(len(p.items)), p.do, p.opts...)
		p.maybe(flyball.WithMaxWait(0))
		unordered := p.maybe(flyball.Unordered())
		var calls atomic.Int64
		p.check(ctx, t, flyball.Batch(in, func(_ context.Context, batch []int) ([]int, error) {
			if calls.Add(1) == 7 {
				clear(batch) // the retry must not see this
				return nil, flyball.Overloaded(errBusy)
			}
			return batch, nil
		}, p.opts...), !unordered)
	})
}

func TestRandomLoops(t *testing.T) {
	eachPlan(t, func(ctx context.Context, t *testing.T, p *plan) {
		var finished []bool
		told := p.maybe(flyball.WithFinished(&finished))
		got, err := flyball.Map(ctx, upTo(len(p.items)), p.do, p.opts...)
		failed, skipped := false, false
		for i, item := range p.items {
			failed, skipped = failed || item.bad && item.runs > 0, skipped || item.runs == 0
			if item.runs > 0 && !item.bad && got[i] != i {
				t.Errorf("result %d is %d", i, got[i])
			}
			if told && finished[i] != (item.runs > 0 && !item.bad) {
				t.Errorf("item %d is %+v, and finished: %t", i, item, finished[i])
			}
		}
		switch {
		case failed != errors.Is(err, errBoom), (failed || skipped) != (err != nil):
			t.Errorf("got %v; failed: %v, skipped: %v", err, failed, skipped)
		case skipped && p.cancelAt < 0 && (p.keepGoing || !failed):
			t.Errorf("items were skipped for no reason: %v", err)
		}
	})
}
