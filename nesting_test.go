package flyball_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestNestingProgressesWithinTheLimit(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for _, limit := range []int{1, 3} {
			l := flyball.NewLimiter(fixed(limit))
			var leaves gauge
			var descend func(ctx context.Context, depth int) error
			descend = func(ctx context.Context, depth int) error {
				if depth == 0 {
					return l.Do(ctx, func(ctx context.Context) error { return leaves.work(ctx, 0) })
				}
				return run(ctx, 4, func(ctx context.Context, _ int) error { return descend(ctx, depth-1) }, flyball.WithLimiter(l))
			}
			must(t, descend(patient(t), 3))
			if leaves.calls != 64 || leaves.peak != limit {
				t.Errorf("%d leaves ran, %d at once; want 64 and %d", leaves.calls, leaves.peak, limit)
			}
			wantLoad(t, l, 0, 0)
		}
	})
}

func TestLoanPassesThroughOtherLimiters(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		l, other := flyball.NewLimiter(fixed(1)), flyball.NewLimiter(fixed(4))
		var leaves gauge
		must(t, l.Do(patient(t), func(ctx context.Context) error {
			return run(ctx, 4, func(ctx context.Context, i int) error {
				return l.Do(ctx, func(ctx context.Context) error { return leaves.work(ctx, i) })
			}, flyball.WithLimiter(other))
		}))
		if leaves.calls != 4 || leaves.peak != 1 {
			t.Errorf("%d leaves ran, %d at once; want 4 and 1", leaves.calls, leaves.peak)
		}
	})
}

func TestLoanEndsWithParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		var stale context.Context
		must(t, l.Do(t.Context(), func(ctx context.Context) error { stale = ctx; return nil }))
		p := acquire(t, l)
		go l.Do(stale, func(context.Context) error { return nil }) //nolint:errcheck // the load shows how it fares
		wantLoad(t, l, 1, 1)
		p.Release(nil)
		wantLoad(t, l, 0, 0)
	})
}

func TestChildKeepsSlotOfParentThatEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		must(t, l.Do(t.Context(), func(ctx context.Context) error {
			go l.Do(ctx, func(context.Context) error { time.Sleep(time.Second); return nil }) //nolint:errcheck // the load shows how it fares
			synctest.Wait()
			return nil
		}))
		wantLoad(t, l, 1, 0)
		time.Sleep(time.Second)
		wantLoad(t, l, 0, 0)
	})
}

func TestAcquireDoesNotBorrow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		err := l.Do(patient(t), func(ctx context.Context) error {
			_, err := l.Acquire(ctx)
			return err
		})
		if err == nil {
			t.Error("Acquire got a second slot at a limit of 1")
		}
	})
}
