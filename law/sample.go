package law

import "math"

const (
	// luck is the standard errors that a measurement is allowed before it is believed. Fewer lets
	// chance drag the floor down and raise alarms; more hides a short queue.
	luck = 2

	// Uneven tasks make a round last for as many round trips as their variance, up to longestRound.
	// Fewer misses rare, slow tasks; more makes every decision wait for them.
	longestRound = 4

	// Above unevenLogs, a variance of the logarithm of task times, a slowdown is checked against
	// the mean. Higher lets a short wait for quick tasks pass for a long queue.
	unevenLogs = 0.25

	// A rough sample of under scantTasks proves little. More waits longer before it backs off from
	// a small server; fewer lets one quick task end a climb.
	scantTasks = 4

	// Past mostFail of the items, a sample says nothing about load. Lower stops tuning a job that
	// has many failures of its own.
	mostFail = 0.75

	// fullLoad is the share of the cores above which more tasks can't help.
	fullLoad = 0.9

	// nextToNothing stands in for a rate of 0, which has no logarithm. It is tasks a round trip.
	nextToNothing = 1e-3
)

// A sample is what was measured at one limit.
type sample struct {
	inFlight float64 // tasks
	rate     float64 // items that succeeded, a second
	latency  float64 // the mean logarithm of an item's seconds, which stragglers barely move
	trip     float64 // seconds that a task takes
	failed   float64 // the share of items that failed
	load     float64 // the share of this process's cores that was busy
	local    float64 // that, or the share of a task's time that it computed if that is more

	tasks float64 // how many were timed
	trips float64 // and over how many round trips
	spread

	// rough is set for the first round trip under a limit, in which the quick tasks end
	// first and the rate has yet to catch up.
	rough bool
}

// spread is how much measurements vary by chance.
type spread struct {
	variance    float64 // of a task's time, over the square of its mean
	logVariance float64 // of the logarithm of its time
	wobble      float64 // the variance of the logarithm of the rate over a round trip
}

// roundTrips is how many a round needs.
func (s spread) roundTrips() float64 { return clamp(s.variance, 1, longestRound) }

func (s sample) isEmpty() bool { return s.tasks == 0 }

// isSettled reports whether s is of more than the first round trip.
func (s sample) isSettled() bool { return !s.isEmpty() && !s.rough }

// isScant reports that s is of so few of the first tasks to end that they may just have been lucky.
func (s sample) isScant() bool { return s.rough && s.tasks < scantTasks }

func (s sample) mostlyFails() bool { return s.failed > mostFail }

// isBusy reports that this process's own cores may be the bottleneck.
func (s sample) isBusy() bool { return s.load > ownBottleneck }

func (s sample) withRate(rate float64) sample {
	s.rate = max(rate, nextToNothing/s.trip)
	return s
}

// add returns the mean of s and a later sample. It keeps at most memory round trips of s.
func (s sample) add(later sample, memory float64) sample {
	if !s.isSettled() {
		return later
	}
	kept := min(1, memory/s.trips)
	weight := kept * s.trips / (kept*s.trips + later.trips)
	mean := func(a, b float64) float64 { return a*weight + b*(1-weight) }
	tasks := kept*s.tasks + later.tasks
	return sample{
		inFlight: mean(s.inFlight, later.inFlight),
		rate:     tasks / (kept*s.tasks/s.rate + later.tasks/later.rate),
		latency:  mean(s.latency, later.latency),
		trip:     mean(s.trip, later.trip),
		failed:   mean(s.failed, later.failed),
		local:    mean(s.local, later.local),
		load:     mean(s.load, later.load),
		tasks:    tasks,
		trips:    kept*s.trips + later.trips,
		spread:   later.spread,
	}
}

// standardError is that of the mean of something that has the given variance from task to task.
func (s sample) standardError(variance float64) float64 {
	return math.Sqrt(max(variance/s.tasks, s.wobble/s.trips))
}

func (s sample) rateNoise() float64    { return s.standardError(s.variance) }
func (s sample) latencyNoise() float64 { return s.standardError(s.logVariance) }

// asSlowdown turns a difference in latency into the change in mean time that a queue would
// need to cause it. Where tasks are uneven, a short wait is a large part of the quick ones.
func (s spread) asSlowdown(latency float64) float64 { return latency / (1 + s.logVariance) }

// asLatency is the inverse of asSlowdown.
func (s spread) asLatency(slowdown float64) float64 { return slowdown * (1 + s.logVariance) }

// slowerThan returns how much longer tasks waited in s than in another sample, with the
// standard error of that.
func (s sample) slowerThan(other sample) (slower, noise float64) {
	shape := s.spread
	shape.logVariance = (s.logVariance + other.logVariance) / 2
	slower = s.within(shape.asSlowdown(s.latency-other.latency), other)
	return slower, shape.asSlowdown(math.Hypot(s.latencyNoise(), other.latencyNoise()))
}

// within bounds a slowdown by the one that the mean time shows, by Little's law.
func (s sample) within(slower float64, other sample) float64 {
	if (s.logVariance+other.logVariance)/2 < unevenLogs {
		return slower
	}
	mean := math.Log(s.inFlight / s.rate * other.rate / other.inFlight)
	doubt := math.Hypot(s.rateNoise(), other.rateNoise()) / 2
	return clamp(slower, min(mean-doubt, 0), max(mean+doubt, 0))
}

// changeSince is how much longer a task takes in s than it did before. Latency shows
// that, and so does the rate, by Little's law. Each can be fooled alone, by a straggler
// or by a task that is stuck, so this is the smaller change, or none if they disagree.
func (s sample) changeSince(before sample) float64 {
	byLatency := s.latency - before.latency
	byRate := math.Log(s.inFlight / s.rate * before.rate / before.inFlight)
	return clamp(0, min(byLatency, byRate), max(byLatency, byRate))
}
