// Package scale recommends how many workers a queue should have. It has no clock,
// so the same code runs in a simulation.
//
// A worker takes far longer to start than a task, which leaves no time to climb by
// trials. The advisor asks at once for all that the backlog could use, and then
// keeps only those that add throughput.
package scale

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// The defaults of a [Config].
const (
	DefaultMax = 1000

	// DefaultWithin is also the least work that a new worker is started for. Longer
	// starts fewer, and clears a small burst later.
	DefaultWithin = 20 * time.Second
)

const (
	// spare is the capacity kept above steady arrivals. Less lets a queue build.
	spare = 1.15

	// probe is the share of workers kept in a check that all are needed, which is
	// made only with work for worthProbing times its length. Fewer finds a lower
	// count sooner, and loses more when all were needed.
	probe        = 0.6
	worthProbing = 10
)

// A Sample is the state of a queue.
type Sample struct {
	At               time.Duration // on any steady clock
	Submitted, Ended int64         // totals
	Running          int           // jobs that workers hold; without it, slow jobs pass for a bottleneck
	Workers          int           // live and ready
	Startup          time.Duration // of a worker; 0 to have it measured
}

// Config bounds the advice. Zero Max and Within mean the defaults.
type Config struct {
	Min, Max int
	Within   time.Duration // the time to clear a backlog in, once workers are ready
}

// Advice is a replica count, and the figures behind it. Rates are jobs a second.
type Advice struct {
	Replicas                   int
	Reason                     string
	Arrivals, Rate, WorkerRate float64
	Startup                    time.Duration
}

// An Advisor learns from the samples of one queue. It is not safe for concurrent use.
type Advisor struct {
	config   Config
	last     Sample
	seen     bool
	arrivals trend
	rate     trend
	meter    meter
	curve    curve
	startup  stopwatch
}

// New returns an Advisor that knows nothing yet.
func New(c Config) *Advisor {
	c.Max, c.Within = max(cmp.Or(c.Max, DefaultMax), c.Min), cmp.Or(c.Within, DefaultWithin)
	return &Advisor{config: c}
}

// Observe takes the next sample. Call it every second or few.
func (a *Advisor) Observe(s Sample) Advice {
	if s.Submitted < a.last.Submitted || s.Ended < a.last.Ended { // the queue was made anew
		*a = Advisor{config: a.config}
	}
	if elapsed := (s.At - a.last.At).Seconds(); a.seen && elapsed > 0 {
		a.arrivals.add(float64(s.Submitted-a.last.Submitted), elapsed)
		a.rate.add(float64(s.Ended-a.last.Ended), elapsed)
	}
	a.last, a.seen = s, true
	p, measured := a.meter.add(s)
	if measured {
		a.curve.learn(p)
	}

	advice := Advice{
		Arrivals: a.arrivals.steady(), Rate: a.rate.recent.value(), WorkerRate: a.curve.each,
		Startup: cmp.Or(s.Startup, a.startup.took),
	}
	if advice.WorkerRate == 0 && s.Workers > 0 {
		advice.WorkerRate = advice.Rate / float64(s.Workers)
	}
	want, reason := a.want(s, advice)
	advice.Replicas, advice.Reason = int(min(math.Ceil(want), float64(a.config.Max))), reason
	advice.Replicas = max(advice.Replicas, a.config.Min, int(min(s.Submitted-s.Ended, 1)))
	a.startup.watch(s, advice.Replicas)
	return advice
}

func (s Sample) waiting() float64 { return float64(max(s.Submitted-s.Ended-int64(s.Running), 0)) }

// saturated reports whether every worker has all the work that it can take.
func (s Sample) saturated() bool { return s.waiting() > float64(s.Workers) }

func (a *Advisor) want(s Sample, v Advice) (float64, string) {
	workers, within, startup := float64(s.Workers), a.config.Within.Seconds(), v.Startup.Seconds()
	switch {
	case s.Submitted <= s.Ended && v.Arrivals*within < 1:
		return 0, "there is no work"
	case v.WorkerRate == 0 && s.Workers == 0:
		return s.waiting() / within, "no job has been timed, so each is taken to need a second"
	case v.WorkerRate == 0 || a.curve.each == 0 && !s.saturated():
		return workers, "what a worker can do has not been measured yet"
	}

	// Only what is left when new workers are ready is theirs to do.
	left := max(s.waiting()+(v.Arrivals-v.Rate)*startup, 0)
	want := (spare*v.Arrivals + left/within) / v.WorkerRate
	reason := fmt.Sprintf("to clear the backlog within %v of starting", a.config.Within)
	if !s.saturated() {
		want, reason = max(spare*v.Arrivals/v.WorkerRate, a.curve.holding(s.Running)), "to keep up with arrivals"
	} else if want < workers {
		want, reason = workers, "the present workers will soon clear the backlog"
	}
	if useful := a.curve.useful(); want > useful {
		want, reason = useful, fmt.Sprintf("more workers add no throughput: something that they share stops at %.4g jobs a second", a.curve.ceiling)
	}

	measured := a.curve.last.workers
	stuck := a.curve.ceiling > 0 || measured >= float64(a.config.Max) // no rise will tell us more
	lasting := s.waiting() > worthProbing*(startup+2*window.Seconds())*(v.Rate-v.Arrivals)
	if !a.curve.sure && stuck && lasting && s.saturated() {
		return min(want, math.Floor(probe*measured)), "checking whether fewer workers do as much"
	}
	return want, reason
}
