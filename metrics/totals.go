package metrics

import (
	"maps"
	"sync"
)

// Totals reads sources so that no counter falls, although a limiter in one of the
// Sets may be dropped and start again from zero. It is safe for concurrent use.
type Totals struct {
	Sources Sources

	mu     sync.Mutex
	last   map[share]float64
	totals map[Series]float64
}

// Read returns the value of each series. One that has no source left is forgotten.
func (t *Totals) Read() map[Series]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, totals := t.Sources.shares(), map[Series]float64{}
	restarted := map[owner]bool{}
	for s, v := range now {
		if s.Metric.Counter {
			totals[s.Series] = t.totals[s.Series]
			restarted[s.owner()] = restarted[s.owner()] || v < t.last[s]
		}
	}
	for s, v := range now {
		if s.Metric.Counter && !restarted[s.owner()] {
			v -= t.last[s]
		}
		totals[s.Series] += v
	}
	t.last, t.totals = now, totals
	return maps.Clone(totals)
}

// An owner is a limiter or a stage. If one of its counts fell, they all started again.
type owner struct {
	subject, name string
	source        int
}

func (s share) owner() owner { return owner{s.Metric.Subject, s.Name, s.source} }
