package flyball_test

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// The bands here are wide: they show that calls are wired to the default law,
// whose accuracy has tests of its own.

// serve runs n items against a server with 20 workers and a queue. Every
// failEvery-th item fails after its work. It returns the throughput as a share
// of the server's, and the mean number in flight.
func serve(t *testing.T, run runner, n, failEvery int, opts ...flyball.Option) (score, inFlight float64) {
	t.Helper()
	const workers, service = 20, 10 * time.Millisecond
	server := make(chan struct{}, workers)
	var spent atomic.Int64
	start := time.Now()
	err := run(patient(t), n, func(_ context.Context, i int) error {
		sent := time.Now()
		server <- struct{}{}
		time.Sleep(service)
		<-server
		spent.Add(int64(time.Since(sent)))
		if failEvery > 0 && i%failEvery == 0 {
			return errBoom
		}
		return nil
	}, append(opts, flyball.ContinueOnError())...)
	if errors.Is(err, errBoom) != (failEvery > 0) {
		t.Fatalf("got %v", err)
	}
	took := float64(time.Since(start))
	return float64(n) * float64(service) / workers / took, float64(spent.Load()) / took
}

func TestNoOptionsFindTheKnee(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		if score, inFlight := serve(t, run, 6000, 0); score < 0.75 || inFlight > 80 {
			t.Errorf("scored %.2f with %.0f in flight, against a knee of 20", score, inFlight)
		}
	})
}

func TestSteadyErrorsDoNotMoveTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if score, inFlight := serve(t, viaForEach, 6000, 3); score < 0.7 || inFlight > 80 {
			t.Errorf("scored %.2f with %.0f in flight, against a knee of 20", score, inFlight)
		}
	})
}

func TestSharedLimiterRemembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := flyball.WithLimiter(flyball.NewLimiter())
		serve(t, viaForEach, 3000, 0, shared)
		cold, _ := serve(t, viaForEach, 20, 0)
		warm, _ := serve(t, viaForEach, 20, 0, shared)
		if warm <= cold {
			t.Errorf("a short call scored %.2f warm and %.2f cold", warm, cold)
		}
	})
}

// A law that is told that the limit is slack has no reason to try a lower one.
func TestLawSeesWorkHeldBackAtMax(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		bound := false
		wantPeak(t, run, 4, flyball.WithMax(4), scripted(func(o law.Observation) (law.Decision, bool) {
			bound = bound || o.Bound && o.Done > 50
			return law.Decision{Limit: 4}, true
		}))
		if !bound {
			t.Error("the law never saw the limit hold work back")
		}
	})
}

func TestNonsenseFromLawIsClamped(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for _, c := range []struct {
			law.Decision
			decided bool
			want    int
		}{
			{law.Decision{}, false, 1},
			{law.Decision{}, true, 1},
			{law.Decision{Limit: math.MinInt}, true, 1},
			{law.Decision{Limit: math.MaxInt}, true, 10},
			{law.Decision{Limit: 3, Pace: math.NaN()}, true, 3},
			{law.Decision{Limit: 3, Pace: math.Inf(1)}, true, 3},
			{law.Decision{Limit: 3, Pace: -1}, true, 3},
		} {
			l := flyball.NewLimiter(flyball.WithMax(10), scripted(func(law.Observation) (law.Decision, bool) {
				return c.Decision, c.decided
			}))
			wantPeak(t, run, c.want, flyball.WithLimiter(l))
			if s := l.Stats(); s.Limit != c.want || s.Pace != 0 {
				t.Errorf("%+v became %+v", c.Decision, s)
			}
		}
	})
}

func TestPaceSpacesStarts(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		start := time.Now()
		wantPeak(t, run, 1, scripted(func(law.Observation) (law.Decision, bool) {
			return law.Decision{Limit: 50, Pace: 10}, true
		}))
		if took := time.Since(start).Round(time.Second); took != 20*time.Second {
			t.Errorf("200 items at 10 a second took %v", took)
		}
	})
}
