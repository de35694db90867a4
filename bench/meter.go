package main

import (
	"math"
	"sync/atomic"
	"time"
)

// tick is the meter's resolution. Windows, and so their halves, are multiples.
const tick = 5 * time.Millisecond

// A window is a stretch of a run, timed from its start.
type window struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to"`
}

// A measure is what happened in a window. A run that died leaves zeros.
type measure struct {
	Successes int64   `json:"successes"`
	Failures  int64   `json:"failures"`
	Goodput   float64 `json:"goodput"`
	// Tapered is goodput with the window's ends faded out. Equal tasks end in
	// waves, and a plain count jumps by a whole wave as one crosses an end.
	Tapered  float64 `json:"tapered"`
	InFlight float64 `json:"inFlight"` // mean over time
	Settled  float64 `json:"settled"`  // the same, over the second half
	PeakRSS  int64   `json:"peakRSS"`  // bytes, since the process began
	Died     string  `json:"died,omitempty"`
}

func (m measure) failedShare() float64 {
	return float64(m.Failures) / float64(max(1, m.Successes+m.Failures))
}

// A meter files events by their time, without a lock. A goroutine that sampled
// counters would wake late in just the runs that overload the scheduler.
type meter []bucket

type bucket struct {
	successes, failures atomic.Int64
	change              atomic.Int64 // in the number in flight
	area                atomic.Int64 // task-nanoseconds that the change adds to this bucket
}

func newMeter(length time.Duration) meter { return make(meter, length/tick) }

func (m meter) begin(at time.Duration) { m.step(at, 1) }

func (m meter) end(at time.Duration, err error) {
	switch b := m.step(at, -1); {
	case b == nil:
	case err == nil:
		b.successes.Add(1)
	default:
		b.failures.Add(1)
	}
}

// step changes the number in flight. It returns the bucket, or nil past the end.
func (m meter) step(at time.Duration, by int64) *bucket {
	i := int(at / tick)
	if i >= len(m) {
		return nil
	}
	m[i].change.Add(by)
	m[i].area.Add(by * int64(tick-at%tick))
	return &m[i]
}

func (m meter) measure(w window) measure {
	from, to := int(w.From/tick), int(w.To/tick)
	n := float64(to - from)
	var out measure
	var level int64
	for i := range to {
		b := &m[i]
		inFlight := float64(level) + float64(b.area.Load())/float64(tick)
		level += b.change.Load()
		if i < from {
			continue
		}
		successes := b.successes.Load()
		out.Successes += successes
		out.Failures += b.failures.Load()
		out.Tapered += float64(successes) * (1 - math.Cos(2*math.Pi*(float64(i-from)+0.5)/n))
		out.InFlight += inFlight / n
		if i >= (from+to)/2 {
			out.Settled += inFlight / (n / 2)
		}
	}
	scale := (1 - out.failedShare()) / (w.To - w.From).Seconds()
	out.Goodput = float64(out.Successes) * scale
	out.Tapered *= scale
	return out
}
