package law

import "math"

const (
	// The first tasks to end are quicker than the rest by about roughBias times the variance of the
	// logarithm of their times. If their round lasted over usualLag more than they did, slower ones
	// are hidden in it. Less bias, or more lag, leaves the floor too low after a start.
	roughBias = 0.7
	usualLag  = 0.4

	// The floor rises to keep a job from starving. So it rises by at most lossShare times the
	// throughput that has been lost, and by floorCreep to mend an error. More of either lets it
	// climb on a queue that the limiter made; less is slower to follow a slower network.
	lossShare  = 1.5
	floorCreep = 0.03
)

// A floor is the latency of a task that does not queue. Any sample can lower it. Only a
// cut that latency did not follow can raise it, or overload would become the norm.
type floor struct {
	lowest sample
	spread spread  // as last measured
	rate   float64 // the best that home has surely given, since the server was last seen to be full

	// unhurried is the best rate that one task has given while cores were to spare, or 0.
	unhurried float64

	// tested is set once a dip has ended. Until then the floor may hide a queue that was
	// standing when the limiter came.
	tested bool
}

// bound is the most that the floor can be, given m. How far to trust an early sample is
// often known only later, when slow tasks have been seen.
func (f *floor) bound(m sample) float64 {
	m.logVariance = max(m.logVariance, f.spread.logVariance)
	bound := m.latency + luck*m.latencyNoise()
	if m.rough {
		bound += max(roughBias*m.logVariance, math.Log(m.trip)-m.latency-usualLag)
	}
	return bound
}

func (f *floor) lower(m sample) {
	if m.isEmpty() || m.mostlyFails() { // failures can be quicker than any work
		return
	}
	f.spread = m.spread
	if !m.isBusy() && !m.isScant() {
		f.unhurried = max(f.unhurried, m.rate/m.inFlight)
	}
	if f.lowest.isEmpty() || f.bound(m) < f.bound(f.lowest) {
		f.lowest = m
	}
}

// noteRate takes a sample of home.
func (f *floor) noteRate(home sample) {
	f.rate = max(f.rate, home.rate*math.Exp(-luck*home.rateNoise()))
}

// noteCapacity takes a rate that more tasks have been seen not to raise.
func (f *floor) noteCapacity(rate float64) { f.rate = min(f.rate, rate) }

// raise takes the floor a share of the way up to m, given the rate at home. It returns the
// slowdown that is no longer put down to a queue.
func (f *floor) raise(m sample, share, rate float64) float64 {
	if f.lowest.isScant() && !m.isScant() {
		f.lowest = m
		return 0
	}
	lost := max(math.Log(f.rate/rate)-m.rateNoise()/2, 0)
	rose := clamp(share*(m.latency-f.bound(f.lowest)), 0, m.asLatency(lossShare*lost+floorCreep))
	f.lowest.latency += rose
	f.lowest.rate *= math.Exp(-rose)
	return m.asSlowdown(rose)
}

// above is how much slower tasks were in m than the floor. It is negative for a new low.
func (f *floor) above(m sample) float64 {
	if f.lowest.isEmpty() {
		return 0
	}
	return m.within(m.asSlowdown(m.latency-f.bound(f.lowest)), f.lowest)
}

// queue is the slowdown that queueing caused in m.
func (f *floor) queue(m sample) float64 { return max(f.above(m), 0) }
