package errgroup_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/errgroup"
)

func TestSlowTasksNeverPassABoundThatWasGiven(t *testing.T) {
	for name, option := range map[string]func() flyball.Option{
		"WithMax":     func() flyball.Option { return flyball.WithMax(3) },
		"WithLimiter": func() flyball.Option { return flyball.WithLimiter(flyball.NewLimiter(flyball.WithMax(3))) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var g errgroup.Group
			g.SetOptions(option())
			start := time.Now()
			for range 30 {
				g.Go(after(time.Minute, nil))
			}
			wait(t, &g, nil)
			if took := time.Since(start); took < 10*time.Minute || took > 12*time.Minute {
				t.Errorf("under %s, 30 tasks of a minute took %v", name, took)
			}
		})
	}
}

func TestGroupInACallbackBorrowsItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(flyball.WithMax(1))
		err := l.Do(t.Context(), func(ctx context.Context) error {
			g, _ := errgroup.WithContext(ctx)
			g.SetOptions(flyball.WithLimiter(l))
			for range 5 {
				g.Go(after(time.Millisecond, nil))
			}
			return g.Wait()
		})
		if s := l.Stats(); err != nil || s.Succeeded < 5 || s.InFlight != 0 {
			t.Errorf("got %v, and %+v", err, s)
		}
	})
}

func TestBarrierOpensSlowlyWithNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		g.SetOptions(flyball.WithMemoryLimit(1))
		start, open := time.Now(), make(chan struct{})
		for range 5 {
			g.Go(func() error { <-open; return nil })
		}
		g.Go(func() error { close(open); return nil })
		wait(t, &g, nil)
		if took := time.Since(start); took < 5*time.Second || took > 6*time.Second {
			t.Errorf("the sixth task started after %v", took)
		}
	})
}

func TestBadOptionsAreNamed(t *testing.T) {
	var g errgroup.Group
	for name, option := range map[string]flyball.Option{
		"WithMax": flyball.WithMax(0), "WithRetries": flyball.WithRetries(0), "ContinueOnError": flyball.ContinueOnError(),
		"WithMonitor": flyball.WithMonitor(new(flyball.Monitor)), "WithGrain": flyball.WithGrain(1),
	} {
		wantPanic(t, name, func() { g.SetOptions(option) })
	}
	g.Go(after(0, nil))
	wantPanic(t, "before Go", func() { g.SetOptions() })
	wait(t, &g, nil)
}
