package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
)

// A loop starts alone on its caller's goroutine only on the real clock, so these
// tests run outside bubbles, and check outcomes rather than durations.

// soon is patient for the real clock.
func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

// waitFor returns a callback whose item stuck waits until item awaited has run,
// and then does what then does.
func waitFor(stuck, awaited int, then func() error) func(context.Context, int) error {
	ran := make(chan struct{})
	return func(ctx context.Context, i int) error {
		switch i {
		case awaited:
			close(ran)
		case stuck:
			select {
			case <-ran:
				return then()
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	}
}

func TestItemsAreNotStuckBehindSlowOne(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		for _, c := range []struct{ n, stuck, awaited int }{{2, 0, 1}, {1000, 0, 999}, {300, 150, 250}, {50_000, 40_000, 40_100}} {
			runs, fn := make([]int, c.n), waitFor(c.stuck, c.awaited, func() error { return nil })
			must(t, viaForEach(soon(t), c.n, func(ctx context.Context, i int) error {
				runs[i]++
				return fn(ctx, i)
			}))
			wantOnce(t, runs)
		}
	})
}

// eachPhase has an item call quit while the loop is alone, and after help has come.
func eachPhase(t *testing.T, quit func() error, check func(t *testing.T, item int, loop func() error)) {
	for _, item := range []int{0, 50} {
		t.Run(fmt.Sprint("alone at ", item), func(t *testing.T) {
			check(t, item, func() error {
				return viaForEach(soon(t), 200, func(_ context.Context, i int) error {
					if i == item {
						return quit()
					}
					return nil
				})
			})
		})
		t.Run(fmt.Sprint("rescued at ", item), func(t *testing.T) {
			check(t, item, func() error { return viaForEach(soon(t), 200, waitFor(item, item+100, quit)) })
		})
	}
}

func TestSmallLoopAllocatesOnlyItsContext(t *testing.T) {
	ctx, items := t.Context(), upTo(1)
	for name, loop := range map[string]func(){
		"ForEach": func() { _ = flyball.ForEach(ctx, items, func(context.Context, int) error { return nil }) },
		"Reduce": func() {
			_, _ = flyball.Reduce(ctx, 1, func(context.Context, int, int) (int, error) { return 0, nil }, func(a, b int) int { return a + b })
		},
	} {
		least := math.Inf(1) // since a pause may start a pool, and the race detector empties a sync.Pool at random
		for range 100 {
			least = min(least, testing.AllocsPerRun(1, loop))
		}
		if least != 1 {
			t.Errorf("%s made %v allocations", name, least)
		}
	}
}

func TestSoloError(t *testing.T) {
	eachPhase(t, func() error { return errBoom }, func(t *testing.T, item int, loop func() error) {
		wantItemError(t, loop(), item)
	})
}

func TestSoloRefusalIsRetried(t *testing.T) {
	var calls atomic.Int64
	eachPhase(t, func() error {
		if calls.Add(1) == 1 {
			return flyball.Overloaded(errBusy)
		}
		return nil
	}, func(t *testing.T, _ int, loop func() error) {
		calls.Store(0)
		if err := loop(); err != nil || calls.Load() != 2 {
			t.Errorf("got %v after %d attempts", err, calls.Load())
		}
	})
}

func TestSoloPanic(t *testing.T) {
	eachPhase(t, func() error { explode(); return nil }, func(t *testing.T, _ int, loop func() error) {
		wantExplosion(t, panicOf(func() { _ = loop() }))
	})
}

func TestSoloGoexit(t *testing.T) {
	eachPhase(t, func() error { runtime.Goexit(); return nil }, func(t *testing.T, _ int, loop func() error) {
		wantGoexit(t, loop)
	})
}

func wantGoexit(t *testing.T, f func() error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.Errorf("the call returned %v", f())
	}()
	<-done
}

func TestSoloHonoursMaxOfOne(t *testing.T) {
	var g gauge
	must(t, viaForEach(soon(t), 100, func(_ context.Context, i int) error {
		g.hold(time.Duration(max(0, 1-i%40)) * 5 * time.Millisecond)
		return nil
	}, flyball.WithMax(1)))
	if g.peak != 1 || g.calls != 100 {
		t.Errorf("%d calls, %d at once", g.calls, g.peak)
	}
}

func TestQuickItemsStopSoonAfterCancellation(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var late atomic.Int64
		err := viaForEach(ctx, 100_000, func(ctx context.Context, i int) error {
			if ctx.Err() != nil {
				late.Add(1)
			} else if i == 20_000 {
				cancel()
			}
			return nil
		}, flyball.WithMax(1))
		if !errors.Is(err, context.Canceled) || late.Load() > 32 {
			t.Errorf("got %v, and %d items started late", err, late.Load())
		}
	})
}

// What a loop learns from the last one at its place must not leave it alone with slow work.
func TestSlowCallIsHelpedAfterQuickOnes(t *testing.T) {
	run := func(n int, fn func(context.Context, int) error) error {
		return flyball.Range(soon(t), n, func(ctx context.Context, lo, hi int) (err error) {
			for i := lo; i < hi && err == nil; i++ {
				err = fn(ctx, i)
			}
			return err
		})
	}
	for _, n := range []int{100, 1_000_000, 100, 1_000_000} {
		for range 3 {
			must(t, run(n, func(context.Context, int) error { return nil }))
		}
		must(t, run(2, waitFor(0, 1, func() error { return nil })))
	}
}
