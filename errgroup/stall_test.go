package errgroup_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/errgroup"
)

// tunedAndPinned runs test in a bubble, as it is and under FLYBALL_LIMIT=1. Its
// context ends after 2 s, and with it any task that was stuck.
func tunedAndPinned(t *testing.T, test func(context.Context, *testing.T)) {
	for name, limit := range map[string]string{"tuned": "", "pinned": "1"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("FLYBALL_LIMIT", limit)
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				test(ctx, t)
				if ctx.Err() != nil {
					t.Error("not finished within 2 s")
				}
			})
		})
	}
}

func TestTasksMeetAtBarrier(t *testing.T) {
	const tasks = 1000
	for _, limit := range []int{-1, tasks} {
		tunedAndPinned(t, func(ctx context.Context, t *testing.T) {
			barrier, open := context.WithCancel(ctx)
			defer open()
			var arrived atomic.Int64
			var g errgroup.Group
			g.SetLimit(limit)
			for range tasks {
				g.Go(func() error {
					if arrived.Add(1) == tasks {
						open()
					}
					<-barrier.Done()
					return nil
				})
			}
			wait(t, &g, nil)
		})
	}
}

func TestRecursiveWalk(t *testing.T) {
	tunedAndPinned(t, func(_ context.Context, t *testing.T) {
		var g errgroup.Group
		var visited atomic.Int64
		var walk func(depth int)
		walk = func(depth int) {
			g.Go(func() error {
				time.Sleep(time.Millisecond)
				visited.Add(1)
				if depth > 0 {
					walk(depth - 1)
					walk(depth - 1)
				}
				return nil
			})
		}
		walk(9)
		wait(t, &g, nil)
		if n := visited.Load(); n != 1023 {
			t.Errorf("visited %d nodes, want 1023", n)
		}
	})
}

func TestEndlessTasksDoNotStarveTheRest(t *testing.T) {
	tunedAndPinned(t, func(ctx context.Context, t *testing.T) {
		serving, stop := context.WithCancel(ctx)
		defer stop()
		var g errgroup.Group
		for range 2 {
			g.Go(func() error { <-serving.Done(); return nil })
		}
		var done atomic.Int64
		for range 1000 {
			g.Go(func() error {
				time.Sleep(time.Millisecond)
				if done.Add(1) == 1000 {
					stop()
				}
				return nil
			})
		}
		wait(t, &g, nil)
	})
}
