package metrics_test

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/metrics"
)

// An exporter reads its sources whenever it reports.
func Example() {
	db := flyball.NewLimiter(flyball.WithName("db"), flyball.WithMin(4))
	sources := metrics.Sources{Limiters: []*flyball.Limiter{db}}
	for series, value := range sources.Read() {
		if series.Metric.OTel == "limiter.limit" {
			fmt.Println(series.Name, value)
		}
	}
	// Output: db 4
}

// sum adds up the series of a metric.
func sum(values map[metrics.Series]float64, metric string) (total float64) {
	for series, v := range values {
		if series.Metric.OTel == metric {
			total += v
		}
	}
	return total
}

func TestStageCountersCoverEveryRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m flyball.Monitor
		wait := func(_ context.Context, i int) (int, error) { time.Sleep(time.Second); return i, nil }
		stream := flyball.Stream(flyball.FromSlice(make([]int, 7)), wait, flyball.WithMonitor(&m))
		run := func() {
			for _, err := range stream.All(t.Context()) {
				if err != nil {
					t.Error(err)
				}
			}
		}
		sources := metrics.Sources{Monitors: []*flyball.Monitor{&m}}

		var running time.Duration
		for range 3 {
			start := time.Now()
			run()
			running += time.Since(start)
			time.Sleep(time.Hour) // between runs, a stage is in no state
		}
		got := sources.Read()
		if items, seconds := sum(got, "stage.items"), sum(got, "stage.time"); items != 21 || math.Abs(seconds-running.Seconds()) > 1e-6 {
			t.Errorf("three runs: %v items in %v s, want 21 in %v", items, seconds, running)
		}
		if latest := m.Stages()[0].Items; latest != 7 {
			t.Errorf("the latest run has %d items, want 7", latest)
		}

		var wg sync.WaitGroup
		for range 4 {
			wg.Go(run)
		}
		wg.Wait()
		if items := sum(sources.Read(), "stage.items"); items != 49 {
			t.Errorf("four more runs, at once: %v items, want 49", items)
		}
	})
}

func TestTotalsOutlastALimiter(t *testing.T) {
	var stats flyball.Stats
	totals := metrics.Totals{Sources: metrics.Sources{Sets: []func() []flyball.Stats{
		func() []flyball.Stats { return []flyball.Stats{stats} },
	}}}
	for _, step := range []struct{ succeeded, refused, want int64 }{
		{100, 1, 101},
		{150, 1, 151},
		{10, 2, 163}, // a new limiter, so both of its refusals are new
	} {
		stats.Succeeded, stats.Refused = step.succeeded, step.refused
		values := totals.Read()
		if got := sum(values, "limiter.attempts"); got != float64(step.want) {
			t.Errorf("after %+v: %v attempts", step, got)
		}
		clear(values) // the caller may do as it likes with them
	}
}
