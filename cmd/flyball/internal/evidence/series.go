package evidence

import (
	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/plot"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// runtimeSeries are what more than one kind of source can draw. Each reader has its
// own, under the same names, and the plot keeps the finest of each.
type runtimeSeries struct {
	busy, queue, threads, blocked, heap, live, goal *plot.Series
	collections                                     rateSeries
}

func newRuntimeSeries(p *plot.Plot) runtimeSeries {
	return runtimeSeries{
		busy:        p.Series(plot.CPU, page.Area, "processors in use", ""),
		queue:       p.Series(plot.Queues, page.Line, "runnable goroutines", ""),
		threads:     p.Series(plot.Threads, page.Line, "threads", ""),
		blocked:     p.Series(plot.Threads, page.Area, "in blocking calls", ""),
		heap:        p.Series(plot.Heap, page.Line, "heap", ""),
		live:        p.Series(plot.Heap, page.Area, "live", ""),
		goal:        p.Series(plot.Heap, page.Dashes, "goal", ""),
		collections: rateSeries{series: p.Series(plot.Collections, page.Dots, "collections", "")},
	}
}

// A rateSeries plots how many things happen a second.
type rateSeries struct {
	series *plot.Series
	since  float64
	count  int
	begun  bool
}

// add counts n that have happened since it was last called.
func (c *rateSeries) add(at float64, n int) {
	const window = 0.05 // seconds; a shorter one plots mostly noise
	if !c.begun || at < c.since {
		c.begun, c.since, c.count = true, at, 0
		return
	}
	c.count += n
	if at-c.since >= window {
		c.series.Add(at, float64(c.count)/(at-c.since))
		c.since, c.count = at, 0
	}
}
