package flyball_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func nap(context.Context) error {
	time.Sleep(time.Second)
	return nil
}

func TestGoWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, start := patient(t), time.Now()
		g := flyball.NewGroup(ctx, fixed(2))
		for i := range 6 {
			g.Go(ctx, nap)
			if got, want := time.Since(start), time.Duration(i/2)*time.Second; got != want {
				t.Errorf("Go %d returned after %v, want %v", i, got, want)
			}
		}
		must(t, g.Wait())
	})
}

func TestTasksAddTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := patient(t)
		g := flyball.NewGroup(ctx, fixed(1))
		var pages gauge
		var crawl func(ctx context.Context, depth int)
		crawl = func(ctx context.Context, depth int) {
			g.Go(ctx, func(ctx context.Context) error {
				pages.hold(time.Millisecond)
				// What a task adds outlives a context that the task derived.
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				for range min(depth, 1) * 3 {
					crawl(ctx, depth-1)
				}
				return nil
			})
		}
		crawl(ctx, 4)
		must(t, g.Wait())
		if pages.calls != 121 || pages.peak != 1 {
			t.Errorf("%d pages, %d at once; want 121 and 1", pages.calls, pages.peak)
		}
	})
}

func TestGoQueuesForCallbackOnSameLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		g := flyball.NewGroup(patient(t), flyball.WithLimiter(l))
		must(t, l.Do(patient(t), func(ctx context.Context) error {
			g.Go(ctx, nap)
			wantLoad(t, l, 1, 1)
			return nil
		}))
		must(t, g.Wait())
	})
}

func TestGoSkipsTaskWhenItsContextEnds(t *testing.T) {
	for _, timeout := range []time.Duration{0, time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			g := flyball.NewGroup(patient(t), fixed(1), flyball.ContinueOnError())
			if timeout > 0 {
				g.Go(t.Context(), nap)
			}
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			start, ran := time.Now(), ""
			g.Go(ctx, func(context.Context) error { ran += "skipped"; return nil })
			took := time.Since(start)
			g.Go(t.Context(), func(context.Context) error { ran += "next"; return nil })
			if err := g.Wait(); !errors.Is(err, context.DeadlineExceeded) || took != timeout || ran != "next" {
				t.Errorf("with a timeout of %v Go took %v, %q ran and Wait gave %v", timeout, took, ran, err)
			}
		})
	}
}

func TestErrorFreesBlockedGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, start := patient(t), time.Now()
		g := flyball.NewGroup(ctx, fixed(1))
		g.Go(ctx, func(context.Context) error { time.Sleep(time.Second); return errBoom })
		g.Go(ctx, nap)
		if err := g.Wait(); !errors.Is(err, errBoom) || time.Since(start) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestGroupIsUsedOnce(t *testing.T) {
	g := flyball.NewGroup(t.Context())
	must(t, g.Wait())
	must(t, g.Wait())
	ran := false
	g.Go(t.Context(), func(context.Context) error { ran = true; return nil })
	if err := g.Wait(); err == nil || ran {
		t.Errorf("a task added after Wait gave %v (ran: %t)", err, ran)
	}
}
