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

// A sample is what was measured at one limit.
type sample struct {
	n       float64 // tasks in flight
	rate    float64 // items that succeeded, a second
	latency float64 // seconds an item
	beat    float64 // seconds a round trip
	beats   float64 // round trips measured
	tasks   float64 // tasks measured
	failed  float64 // the share of them that failed
	spread  float64 // relative variance of one task's time
	load    float64 // the share of the cores that was busy
}

func measure(o Observation) sample {
	s := sample{beat: max(o.Latency, minBeat).Seconds()}
	if o.Cores > 0 {
		s.load = o.CPU / o.Cores
	}
	if o.Tasks == 0 || o.Latency <= 0 {
		return s
	}
	s.n, s.tasks = o.Concurrency, float64(o.Tasks)
	s.latency = o.Latency.Seconds() / max(o.Grain, 1)
	s.rate = max(o.Rate, 1e-3/s.latency) // a rate of 0 has no logarithm
	s.beats = min(s.tasks/s.n, max(o.Elapsed.Seconds()/minBeat.Seconds(), 1))
	s.failed = float64(o.Failed) / s.tasks
	s.spread = o.Spread * o.Spread
	return s
}

// blend adds a later sample to s, of which it keeps at most memory round trips.
func (s sample) blend(later sample, memory float64) sample {
	if s.tasks == 0 {
		return later
	}
	keep := min(1, memory/s.beats)
	old := s.beats * keep / (s.beats*keep + later.beats)
	mix := func(a, b float64) float64 { return a*old + b*(1-old) }
	return sample{
		n:       mix(s.n, later.n),
		rate:    1 / mix(1/s.rate, 1/later.rate), // rounds hold equal work, not equal time
		latency: mix(s.latency, later.latency),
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
	byLatency := math.Log(later.latency / s.latency)
	byRate := math.Log(later.n / later.rate * s.rate / s.n)
	return clamp(0, min(byLatency, byRate), max(byLatency, byRate))
}

// noise is how much the rate varies by itself, beyond what the spread of task
// times explains: the variance of its logarithm over one round trip.
type noise float64

// learn takes two successive samples of one limit.
func (v *noise) learn(a, b sample) {
	if a.tasks == 0 {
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
	return math.Sqrt(max(perTask/a.tasks, float64(v)/a.beats) + max(perTask/b.tasks, float64(v)/b.beats))
}

func clamp[T cmp.Ordered](x, lo, hi T) T { return max(lo, min(x, hi)) }
