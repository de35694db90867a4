package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

// A crawl fetches pages from hosts that each have a Limiter.
type crawl struct {
	sorted, sick bool
	broken       int           // one page in so many fails before it reaches its host
	timeout      time.Duration // of a page
}

const crawlHosts, crawlPages, hostRoom, pageTime = 10, 400, 8, 30 * time.Millisecond

// pace returns the healthy hosts' share of the most that they could serve.
func (c crawl) pace(t *testing.T) float64 {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var hosts [crawlHosts]*flyball.Limiter
	for i := range hosts {
		hosts[i] = flyball.NewLimiter(flyball.WithMax(hostRoom))
	}
	var left atomic.Int64
	left.Store(crawlHosts * crawlPages)
	if c.sick {
		left.Add(-crawlPages)
	}
	began := time.Now()
	g := flyball.NewGroup(ctx, flyball.ContinueOnError())
	for i := range crawlHosts * crawlPages {
		host := i % crawlHosts
		if c.sorted {
			host = i / crawlPages
		}
		g.Go(ctx, func(ctx context.Context) error {
			if c.broken > 0 && i%c.broken == 0 {
				left.Add(-1)
				return errBoom
			}
			if c.timeout > 0 {
				var stop func()
				ctx, stop = context.WithTimeout(ctx, c.timeout)
				defer stop()
			}
			return hosts[host].Do(ctx, func(ctx context.Context) error {
				if c.sick && host == 3 {
					<-ctx.Done()
					return ctx.Err()
				}
				time.Sleep(pageTime)
				if left.Add(-1) == 0 {
					cancel()
				}
				return nil
			})
		})
	}
	_ = g.Wait()
	if left.Load() > 0 {
		t.Errorf("%d healthy pages were not fetched", left.Load())
	}
	return float64(crawlPages/hostRoom*pageTime) / float64(time.Since(began))
}

func TestATaskThatWaitsForAHostMakesWay(t *testing.T) {
	for _, c := range []crawl{{}, {sorted: true}, {sick: true}, {sick: true, sorted: true}, {sick: true, timeout: 10 * time.Second}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if pace := c.pace(t); pace < 0.85 {
					t.Errorf("got %.2f of the hosts' pace", pace)
				}
			})
		})
	}
}

func TestSteadyErrorsDoNotStopTasksMakingWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Tasks that kept their slots would reach one host at a time, or a tenth of the pace.
		if pace := (crawl{sorted: true, broken: 7}).pace(t); pace < 0.5 {
			t.Errorf("got %.2f of the hosts' pace", pace)
		}
	})
}

func TestMakingWayRespectsTheMaximum(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := flyball.NewLimiter(flyball.WithMax(2))
		var running atomic.Int64
		err := flyball.ForEach(t.Context(), make([]int, 500), func(ctx context.Context, _ int) error {
			defer running.Add(-1)
			if running.Add(1) > 50 {
				return errors.New("more than the maximum")
			}
			return host.Do(ctx, func(context.Context) error { time.Sleep(pageTime); return nil })
		}, flyball.WithMax(50))
		if err != nil {
			t.Error(err)
		}
	})
}

func TestMakingWayCausesNoTimeouts(t *testing.T) {
	for _, trip := range []time.Duration{30 * time.Millisecond, 300 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			host := flyball.NewLimiter(flyball.WithMax(hostRoom))
			err := flyball.ForEach(t.Context(), make([]int, 10_000), func(ctx context.Context, _ int) error {
				ctx, stop := context.WithTimeout(ctx, 5*time.Second)
				defer stop()
				return host.Do(ctx, func(context.Context) error { time.Sleep(trip); return nil })
			})
			if err != nil {
				t.Errorf("with calls of %v: %v", trip, err)
			}
		})
	}
}

func TestMakingWayStopsWhenWhatTasksHoldRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const items, connections = 4000, 100
		host := flyball.NewLimiter(flyball.WithMax(hostRoom))
		var open, failed atomic.Int64
		_ = flyball.ForEach(t.Context(), make([]int, items), func(ctx context.Context, _ int) error {
			defer open.Add(-1)
			n := open.Add(1)
			if time.Sleep(2 * time.Millisecond); n > connections {
				failed.Add(1)
				return errors.New("too many connections")
			}
			return host.Do(ctx, func(context.Context) error { time.Sleep(pageTime); return nil })
		}, flyball.ContinueOnError())
		if failed.Load() > items/100 {
			t.Errorf("%d items failed", failed.Load())
		}
	})
}

func TestCallersDeadlineIsNotBlamedOnTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := flyball.ForEach(ctx, upTo(20), func(ctx context.Context, i int) error {
			if <-ctx.Done(); i < 19 { // the last to start is the first to end
				time.Sleep(time.Millisecond)
			}
			return ctx.Err()
		})
		if want := "item 19: " + context.DeadlineExceeded.Error(); fmt.Sprint(err) != want {
			t.Errorf("got %q, want %q", err, want)
		}
	})
}
