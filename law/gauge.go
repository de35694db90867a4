package law

import (
	"math"
	"time"
)

const (
	// shortestTrip is the least time that counts as a round trip. Below it a measurement
	// shows the scheduler more than the work; above it quick tasks climb more slowly.
	shortestTrip = 2 * time.Millisecond

	// A busy CPU is a noisy instrument: time slices, collections and other programs come
	// and go. At full load a round trip counts as at least busyTrip, and the rate over
	// one is taken to vary by busyNoise. Less of either decides sooner, and more often wrongly.
	busyTrip  = 8 * time.Millisecond
	busyNoise = 0.15

	// spreadMemory is the rounds over which the spread is averaged. Fewer misses rare, slow
	// tasks; more takes a change in the world for noise, for longer.
	spreadMemory = 10

	// A round counts towards the wobble for at most hiccup times what is usual, with
	// leastHiccup to let it grow from nothing. More lets one pause pass for lasting noise.
	hiccup      = 9
	leastHiccup = 0.01

	// assumedVariance stands in for the spread of task times until enough have been
	// seen. Less lets a few tasks that agree by chance pass for precise.
	assumedVariance = 0.5

	// A round that is slower than its limit's others adds to the spread, but as if it were at most
	// slowRound times slower, and scales it by at most slowSpread. More takes a change for noise.
	slowRound  = 3
	slowSpread = 1.5
)

// A gauge measures the limit in force, a round trip at a time.
//
// After a cut it waits for the extra tasks to drain. The round trip that follows
// gives a rough sample, and those after it give settled ones, which it adds up.
type gauge struct {
	began    time.Duration // the limiter's age when the limit was set
	lowered  bool
	draining bool
	total    sample // of the rounds under this limit
	done     int64  // items that had succeeded when this round began

	latest              sample  // round, under any limit
	rounds              float64 // in the limiter's life
	spread              spread  // over the last few settled rounds
	tasks, settledTasks float64 // in all rounds, and in the settled ones
}

func (g *gauge) beginLimit(o Observation, limit int) {
	g.began, g.total = o.Age, sample{}
	// Tasks that come back from a wait elsewhere can pass even a limit that has risen.
	g.lowered, g.draining = limit < o.Limit, o.Running > limit && (limit <= o.Limit || g.draining)
}

func (g *gauge) beginRound(o Observation) { g.done = o.Done }

// hasDrained reports that a cut has just taken hold. Call endDrain, and begin a round.
func (g *gauge) hasDrained(o Observation) bool { return g.draining && o.Running <= o.Limit }

func (g *gauge) endDrain() { g.draining = false }

// lasted is the seconds for which the limit has been in force.
func (g *gauge) lasted(o Observation) float64 { return (o.Age - g.began).Seconds() }

// canPeek reports whether some task of this limit has been measured in this round.
func (g *gauge) canPeek(o Observation) bool {
	return !g.draining && o.Ended.Tasks > 0 && (o.Tasks > 0 || !g.total.isEmpty())
}

// isFull reports whether the round has lasted for a round trip: as many tasks have
// ended as are in flight.
func (g *gauge) isFull(o Observation) bool {
	inFlight := float64(o.Limit)
	if !o.Bound {
		inFlight = min(inFlight, max(o.Concurrency, o.Ended.InFlight))
	}
	if !g.total.isEmpty() || g.lowered { // rare, slow tasks come and go more slowly
		inFlight *= g.spread.roundTrips()
	}
	return g.canPeek(o) && float64(o.Ended.Tasks) >= inFlight && o.Elapsed.Seconds() >= shortestRound(o)
}

// peek returns the round so far.
func (g *gauge) peek(o Observation) sample {
	if g.total.isEmpty() {
		return g.roughSample(o)
	}
	return g.settledSample(o)
}

// endRound returns the round, which must be full, and adds it to the total.
func (g *gauge) endRound(o Observation) sample {
	g.learnSpread(o)
	g.latest = g.peek(o)
	g.learnWobble(g.latest)
	g.total = g.total.add(g.latest, math.Inf(1))
	g.rounds++
	return g.latest
}

// settledSample is of all the tasks that ended, since slow ones may have begun long ago.
func (g *gauge) settledSample(o Observation) sample {
	e := o.Ended
	m := sample{
		inFlight: max(e.InFlight, 1),
		latency:  e.LogLatency,
		failed:   float64(e.Failed) / float64(max(e.Items, 1)),
		load:     loadOf(o),
		tasks:    float64(e.Tasks),
		spread:   g.spread,
	}
	m.local = max(m.load, min(o.CPU/m.inFlight, 1))
	doubt := assumedVariance / max(g.tasks, m.tasks)
	m.variance, m.logVariance = m.variance+doubt, m.logVariance+doubt
	m.wobble = max(m.wobble, square(busyNoise*m.load))
	if !o.Bound { // there may have been idle stretches
		m.inFlight = max(m.inFlight, o.Concurrency)
	}
	// Even tasks end in bursts, so their own times tell the most. Uneven ones may still
	// be running after many others have ended, which only a count shows.
	timed, counted := e.Latency.Seconds(), e.InFlight*o.Elapsed.Seconds()/m.tasks
	took := timed + min(m.variance+m.load, 1)*(counted-timed)
	m.trip = max(took, shortestRound(o))
	m.trips = min(m.tasks/m.inFlight, max(o.Elapsed.Seconds()/shortestRound(o), 1))
	return m.withRate(m.inFlight * float64(e.Items-e.Failed) / m.tasks / max(took, time.Nanosecond.Seconds()))
}

// roughSample is of the tasks that began under this limit. Their times flatter it, since
// the slow ones have yet to end, and the count still owes something to the limit before.
func (g *gauge) roughSample(o Observation) sample {
	m := g.settledSample(o)
	m.rough, m.latency, m.tasks, m.trips = true, o.LogLatency, float64(o.Tasks), max(m.trips, 1)
	m.trip = max(o.Latency.Seconds(), shortestRound(o))
	counted := float64(o.Done-g.done) / max(o.Elapsed, 1).Seconds()
	if o.Bound {
		m.inFlight = float64(o.Limit)
		counted *= max(m.inFlight/max(o.Ended.InFlight, 1), 1) // work that comes in bursts leaves gaps
	}
	timed := m.inFlight * max(o.Grain, 1) * (1 - m.failed) / max(o.Latency, 1).Seconds()
	switch {
	case !o.Bound:
		return m.withRate(timed)
	case g.lowered:
		return m.withRate(max(counted, timed/(1+m.variance+m.load)))
	}
	m.trip = max(m.trip, o.Elapsed.Seconds()*m.inFlight/float64(o.Ended.Tasks))
	return m.withRate(min(counted, timed))
}

// learnSpread takes a round, with how far it lies from the others under its limit.
func (g *gauge) learnSpread(o Observation) {
	e := o.Ended
	g.tasks += float64(e.Tasks)
	if g.total.isEmpty() {
		if g.settledTasks == 0 { // a first estimate, from tasks that all met the same load
			g.spread.variance = max(g.spread.variance, square(o.Spread))
			g.spread.logVariance = max(g.spread.logVariance, min(square(e.LogSpread), 2*g.spread.variance))
		}
		return
	}
	variance, logVariance := square(e.Spread), square(e.LogSpread)
	if g.total.isSettled() {
		ratio := min(max(e.Latency.Seconds(), shortestRound(o))/g.total.trip, slowRound)
		variance = variance*square(min(ratio, slowSpread)) + square(ratio-1)
		logVariance += min(square(e.LogLatency-g.total.latency), 1+logVariance)
	}
	g.settledTasks += float64(e.Tasks)
	weight := max(float64(e.Tasks)/g.settledTasks, 1/spreadMemory)
	g.spread.variance += weight * (variance - g.spread.variance)
	g.spread.logVariance += weight * (logVariance - g.spread.logVariance)
}

// learnWobble compares a round with those before it under the same limit.
func (g *gauge) learnWobble(m sample) {
	if g.total.isSettled() {
		before := min(g.total.trips, spreadMemory)
		seen := square(math.Log(m.rate/g.total.rate)) / (1/before + 1/m.trips)
		g.spread.wobble += (min(seen, hiccup*g.spread.wobble+leastHiccup) - g.spread.wobble) / spreadMemory
	}
}

// loadOf is the share of its cores that the process kept busy.
func loadOf(o Observation) float64 {
	if o.Cores <= 0 {
		return 0
	}
	return min(o.CPU/o.Cores, 1)
}

// shortestRound is the least seconds in which a round can be measured.
func shortestRound(o Observation) float64 {
	return max(shortestTrip.Seconds(), loadOf(o)*busyTrip.Seconds())
}

func square(x float64) float64 { return x * x }
