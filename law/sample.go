package law

import (
	"cmp"
	"math"
	"time"
)

// minBeat is the shortest stretch that counts as a round trip. Below it a
// measurement shows the scheduler more than the work; above it quick tasks
// ramp more slowly.
const minBeat = 2 * time.Millisecond

// A busy CPU is a noisy instrument: time slices, collections and other programs
// come and go. At full load a round trip counts as at least busyBeat, and the
// rate over one is taken to vary by at least busyNoise. Less of either decides
// sooner, and more often wrongly.
const (
	busyBeat  = 8 * time.Millisecond
	busyNoise = 0.15
)

// A sample is what was measured at one limit.
type sample struct {
	n       float64 // tasks in flight
	rate    float64 // items that succeeded, a second
	latency float64 // seconds an item
	logs    float64 // the mean of their logarithms
	beat    float64 // seconds a round trip
	beats   float64 // round trips measured
	tasks   float64 // tasks measured
	failed  float64 // the share of them that failed
	spread  float64 // relative variance of one task's time
	load    float64 // the share of the cores that was busy
	seen    float64 // the rate that a glance saw, before it was estimated
	glance  bool    // too short for its rate to be more than a guess
}

func measure(o Observation) sample {
	var s sample
	if o.Cores > 0 {
		s.load = min(o.CPU/o.Cores, 1)
	}
	shortest := max(minBeat.Seconds(), s.load*busyBeat.Seconds())
	s.beat = max(o.Latency.Seconds(), shortest)
	if o.Tasks == 0 || o.Latency <= 0 {
		return s
	}
	s.n, s.tasks = o.Concurrency, float64(o.Tasks)
	s.latency = o.Latency.Seconds() / max(o.Grain, 1)
	s.logs = o.LogLatency
	s.rate = max(o.Rate, 1e-3/s.latency) // a rate of 0 has no logarithm
	s.beats = min(s.tasks/s.n, max(o.Elapsed, minBeat).Seconds()/shortest)
	s.failed = min(float64(o.Failed)/math.Round(s.tasks*max(o.Grain, 1)), 1)
	s.spread = o.Spread * o.Spread
	return s
}

// glanced estimates the rate just after a large rise, when throughput has yet to
// catch up, from latency by Little's law. The quick tasks end first and flatter
// that estimate, so it may not stray far from what was seen or counted.
func (s sample) glanced(counted float64) sample {
	succeeded := 1 - s.failed*s.tasks/(s.tasks+4)
	leeway := 2.5
	if s.load > 0.75 { // Go's scheduler lets some tasks run at full speed while others wait
		leeway = 1.25
	}
	s.seen = max(s.rate, counted)
	s.rate, s.glance = min(succeeded*s.n/s.latency, leeway*s.seen), true
	return s
}

// settled reports whether s is long enough to be believed. That takes longer
// when durations vary, or when Little's law shows slots held by tasks that have
// not been seen to end.
func (s sample) settled() bool {
	unseen := s.n * (1 - s.failed) / (s.rate * s.latency)
	return s.beats >= clamp(max(1.5+s.spread, 2*unseen*unseen*unseen-1), 2, 40)
}

// blend adds a later sample to s, of which it keeps at most memory round trips.
func (s sample) blend(later sample, memory float64) sample {
	if s.tasks == 0 || s.glance {
		return later
	}
	keep := min(1, memory/s.beats)
	old := s.beats * keep / (s.beats*keep + later.beats)
	mix := func(a, b float64) float64 { return a*old + b*(1-old) }
	return sample{
		n:       mix(s.n, later.n),
		rate:    1 / mix(1/s.rate, 1/later.rate), // rounds hold equal work, not equal time
		latency: mix(s.latency, later.latency),
		logs:    mix(s.logs, later.logs),
		beat:    mix(s.beat, later.beat),
		beats:   s.beats*keep + later.beats,
		tasks:   s.tasks*keep + later.tasks,
		failed:  mix(s.failed, later.failed),
		spread:  mix(s.spread, later.spread),
		load:    mix(s.load, later.load),
	}
}

// slowdown is the logarithm of how much longer a task takes in later than in s.
// Latency shows that, and so does throughput by Little's law. Each can be
// fooled alone, by a straggler or a stuck task, so it is the smaller change.
func (s sample) slowdown(later sample) float64 {
	byLatency := later.logs - s.logs
	byRate := math.Log(later.n / later.rate * s.rate / s.n)
	return clamp(0, min(byLatency, byRate), max(byLatency, byRate))
}

// mayFlatter reports that s saw only the quickest few tasks, which are quicker than the
// rest by as much as tasks vary. On a busy CPU, later ones vary from waiting for it.
func (s sample) mayFlatter(later sample) bool { return s.glance && s.tasks < 4 && later.load < 0.5 }

// queue is how much slower tasks are in s than in floor, if that had a lower limit.
// By Little's law, no cut can be much larger and lose nothing.
func (s sample) queue(floor sample) (float64, bool) {
	if floor.tasks == 0 || floor.n > 0.8*s.n {
		return 0, false
	}
	return max(floor.slowdown(s), 0), true
}

// noise is how much the rate varies by itself, beyond what the spread of task
// times explains: the variance of its logarithm over one round trip.
type noise float64

// learn takes two samples of one limit.
func (v *noise) learn(a, b sample) {
	if a.glance {
		return
	}
	diff := math.Log(b.rate / a.rate)
	seen := diff * diff / (1/a.beats + 1/b.beats)
	// One hiccup must not pass for lasting noise.
	*v += (noise(min(seen, 9*float64(*v)+0.01)) - *v) / 8
}

// between is the standard error of the logarithm of b's rate over a's.
func (v noise) between(a, b sample) float64 {
	failed := min(a.failed, b.failed, 0.9)
	perTask := (a.spread*a.tasks+b.spread*b.tasks)/(a.tasks+b.tasks) + failed/(1-failed)
	perTask += 0.5 / (a.tasks + b.tasks) // a few tasks may agree by chance
	variance := func(s sample) float64 {
		return max(perTask/s.tasks, max(float64(v), busyNoise*busyNoise*s.load*s.load)/s.beats)
	}
	return math.Sqrt(variance(a) + variance(b))
}

func clamp[T cmp.Ordered](x, lo, hi T) T { return max(lo, min(x, hi)) }
