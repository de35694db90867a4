package flyball_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func TestWaitersAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		first := acquire(t, l)
		var order []int
		var wg sync.WaitGroup
		for i := range 10 {
			wg.Go(func() {
				p, _ := l.Acquire(t.Context())
				order = append(order, i)
				p.Release(nil)
			})
			wantLoad(t, l, 1, i+1)
		}
		first.Release(nil)
		wg.Wait()
		if !slices.Equal(order, upTo(10)) {
			t.Errorf("served %v", order)
		}
	})
}

func TestTryAcquire(t *testing.T) {
	l := flyball.NewLimiter(fixed(1))
	p, first := l.TryAcquire()
	refused, second := l.TryAcquire()
	refused.Release(nil)
	_, third := l.TryAcquire()
	p.Release(nil)
	_, fourth := l.TryAcquire()
	if !first || second || third || !fourth {
		t.Errorf("got %t, %t, %t, %t; want true, false, false, true", first, second, third, fourth)
	}
}

func TestTryAcquireAloneMovesTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, dial := dialled(1)
		acquire(t, l)
		dial.Store(2)
		for range 100 {
			time.Sleep(10 * time.Millisecond)
			if _, ok := l.TryAcquire(); ok {
				return
			}
		}
		t.Error("the law was never asked")
	})
}

func TestCancelledWaiterTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		for i := range 100 {
			held := acquire(t, l)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				if _, err := l.Acquire(ctx); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			}()
			wantLoad(t, l, 1, 1)
			cancel()
			if i%2 == 0 { // otherwise the grant races with the cancellation
				wantLoad(t, l, 1, 0)
			}
			held.Release(nil)
			wantLoad(t, l, 0, 0)
		}
	})
}

func TestEndedContextTakesNoFreeSlot(t *testing.T) {
	l := flyball.NewLimiter()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, acquireErr := l.Acquire(ctx)
	doErr := l.Do(ctx, func(context.Context) error { return errBoom })
	if !errors.Is(acquireErr, context.Canceled) || !errors.Is(doErr, context.Canceled) || l.Stats().InFlight != 0 {
		t.Errorf("Acquire gave %v and Do %v, leaving %+v", acquireErr, doErr, l.Stats())
	}
}

func TestSecondReleaseDoesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		p := acquire(t, l)
		clone := p
		p.Release(nil)
		acquire(t, l)
		p.Release(nil)
		clone.Release(nil)
		wantLoad(t, l, 1, 0)
	})
}

func TestLimitIsElastic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, dial := dialled(3, flyball.WithName("db"))
		held := []flyball.Permit{acquire(t, l), acquire(t, l), acquire(t, l)}
		for range 3 {
			go l.Acquire(t.Context()) //nolint:errcheck // the load shows how it fares
		}
		dial.Store(1)
		time.Sleep(time.Second)
		want := flyball.Stats{Name: "db", Limit: 1, InFlight: 3, Waiting: 3, Reason: "the dial moved"}
		if got := l.Stats(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		held[0].Release(nil)
		held[1].Release(nil)
		wantLoad(t, l, 1, 3)
		held[2].Release(nil)
		wantLoad(t, l, 1, 2)

		dial.Store(3) // no task ends to bring the news
		time.Sleep(time.Second)
		wantLoad(t, l, 3, 0)
	})
}

func TestCallsTakeTurns(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		ctx, shared := patient(t), flyball.WithLimiter(flyball.NewLimiter(fixed(2)))
		var g gauge
		large := make(chan error, 1)
		go func() { large <- viaForEach(ctx, 1000, g.work, shared) }()
		time.Sleep(time.Second)
		start := time.Now()
		must(t, run(ctx, 4, g.work, shared))
		took := time.Since(start)
		must(t, <-large)
		if took > 200*time.Millisecond || g.peak != 2 {
			t.Errorf("the small call took %v, and %d ran at once", took, g.peak)
		}
	})
}

func TestWaitingIsCheapAndIdlingFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var wakeUps atomic.Int64
		l := flyball.NewLimiter(scripted(func(law.Observation) (law.Decision, bool) {
			wakeUps.Add(1)
			return law.Decision{Limit: 1}, true
		}))
		held := acquire(t, l)
		if _, err := l.Acquire(patient(t)); err == nil {
			t.Fatal("got a second slot")
		}
		if n := wakeUps.Load(); n > 200 {
			t.Errorf("a day's wait woke the limiter %d times", n)
		}
		held.Release(nil)
		wakeUps.Store(0)
		time.Sleep(1000 * time.Hour)
		if n := wakeUps.Load(); n > 0 {
			t.Errorf("the idle limiter woke %d times", n)
		}
	})
}

func TestLimiterServesSeveralBubbles(t *testing.T) {
	l := flyball.NewLimiter(flyball.WithMax(2))
	eachRunner(t, func(t *testing.T, run runner) {
		must(t, run(patient(t), 20, new(gauge).work, flyball.WithLimiter(l)))
	})
}

func TestUncontendedAcquireDoesNotAllocate(t *testing.T) {
	l, ctx := flyball.NewLimiter(), t.Context()
	allocs := testing.AllocsPerRun(10_000, func() {
		p, _ := l.Acquire(ctx)
		p.Release(nil)
		p, _ = l.TryAcquire()
		p.Release(errBoom)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
