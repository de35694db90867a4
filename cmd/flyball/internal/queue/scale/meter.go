package scale

import (
	"math"
	"time"
)

// A measurement of the fleet takes at least window and enough jobs, or a few if the
// fleet is about to change. Less of any answers sooner, and takes noise for a
// bottleneck more often.
const (
	window = 10 * time.Second
	enough = 300
	few    = 20
)

// A point is what a number of workers did while they had all the work they could take.
type point struct{ workers, rate, running float64 }

func (p point) each() float64 { return p.rate / p.workers }

// A meter turns samples into points.
type meter struct {
	from, last Sample
	warm       bool          // the newest workers have begun to end jobs
	measured   bool          // there has been a point at this size
	job        time.Duration // how long one takes, as far as is known
}

func (m *meter) add(s Sample) (p point, ok bool) {
	last := m.last
	m.last = s
	if s.Workers == 0 || !s.saturated() || !near(float64(s.Workers), float64(m.from.Workers), 0.05) {
		ok = !m.measured && m.from.Workers > 0 && last.Ended-m.from.Ended >= few && last.At-m.from.At >= window/2
		if ok {
			p = m.until(last)
		}
		m.from, m.warm, m.measured = s, m.warm && s.Workers < m.from.Workers, false
		return p, ok
	}
	elapsed, ended := s.At-m.from.At, s.Ended-m.from.Ended
	if m.job == 0 && ended > 0 {
		m.job = elapsed
	}
	switch turned := ended >= int64(s.Running) || elapsed > 2*m.job && ended >= enough; {
	case elapsed < window || !turned:
	case !m.warm:
		m.from, m.warm = s, true
	case ended >= enough || ended >= 10*int64(max(s.Running, s.Workers)):
		p, ok = m.until(s), true
		m.from, m.measured = s, true
		m.job = min(m.job*2, time.Duration(p.running/p.rate*float64(time.Second))) // a queue lengthens jobs, too
	}
	return p, ok
}

func (m *meter) until(s Sample) point {
	return point{float64(s.Workers+m.from.Workers) / 2, float64(s.Ended-m.from.Ended) / (s.At - m.from.At).Seconds(), float64(s.Running)}
}

func near(a, b, share float64) bool { return math.Abs(a-b) <= share*max(a, b) }

// A trend is a rate over the last few seconds, and over the last minute.
type trend struct{ recent, long average }

func (t *trend) add(count, seconds float64) {
	t.recent.add(count, seconds, window.Seconds()/2)
	t.long.add(count, seconds, 60)
}

// steady leaves out a burst, which is backlog and not a flow to keep up with.
func (t *trend) steady() float64 { return min(t.recent.value(), t.long.value()) }

type average struct{ count, seconds float64 }

func (a *average) add(count, seconds, memory float64) {
	keep := math.Exp(-seconds / memory)
	a.count, a.seconds = a.count*keep+count, a.seconds*keep+seconds
}

func (a *average) value() float64 { return a.count / max(a.seconds, 1e-9) }

// A stopwatch times how long the workers that were asked for take to appear.
type stopwatch struct {
	took    time.Duration
	since   time.Duration
	workers int // when they were asked for
	running bool
}

func (w *stopwatch) watch(s Sample, asked int) {
	switch {
	case w.running && s.Workers > w.workers:
		w.took, w.workers, w.running = s.At-w.since, s.Workers, false
	case asked <= s.Workers:
		w.workers, w.running = s.Workers, false
	case !w.running && s.Workers == w.workers && w.took == 0:
		w.since, w.running = s.At, true
	default:
		w.workers = s.Workers
	}
}
