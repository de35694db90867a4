package measure

import "sync"

// Totals reads sources so that no counter falls, though a source's count starts again
// with a stage's next run or a new limiter. It is safe for concurrent use.
type Totals struct {
	Sources Sources

	mu     sync.Mutex
	last   map[reading]float64
	totals map[Series]float64
}

// Read returns the value of each series. One that has no source left is forgotten.
func (t *Totals) Read() map[Series]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, values := t.Sources.readings(), map[Series]float64{}
	restarted := map[source]bool{}
	for r, v := range now {
		if Metrics[r.Metric].Counter {
			values[r.Series] = t.totals[r.Series]
			restarted[r.source()] = restarted[r.source()] || v < t.last[r]
		}
	}
	for r, v := range now {
		if Metrics[r.Metric].Counter && !restarted[r.source()] {
			v -= t.last[r]
		}
		values[r.Series] += v
	}
	t.last, t.totals = now, values
	return values
}

// A source is a limiter or a stage. All of its counts start again together.
type source struct {
	kind, name  string
	list, stage int
}

func (r reading) source() source {
	return source{Metrics[r.Metric].Subject, r.Subject, r.list, r.stage}
}
