package law

import "math"

// A verdict compares the higher of two limits with the lower.
type verdict struct {
	step, gain float64 // in concurrency and in rate
	err        float64 // the standard error of gain
	pays       bool    // the higher limit is worth having
	clear      bool    // noise can't account for that
	late       bool    // nothing could be measured in time
}

// straight reports that the rate kept up with the step, so no knee lies within it.
func (v verdict) straight() bool { return v.gain > linear*v.step }

// compare weighs the trial, which gave m, against home.
func (k *knee) compare(m sample) verdict {
	t, low, high := k.trial, k.at, m
	if t.step < 0 {
		low, high = high, low
	}
	v := verdict{step: max(math.Log(high.n/low.n), math.Abs(t.step)/2)}
	v.gain, v.err = withLoad(low, high, math.Log(high.rate/low.rate), k.noise.between(low, high))

	if t.step > 0 && low.mayFlatter(high) && high.spread > 0.6*uneven { // a queue that is forming spreads times a little, too
		v.gain += 2 * min(high.spread, 1) / math.Sqrt(low.tasks)
	}

	// Quick failures leave the rate of successes flat, but use up the items.
	chance := math.Sqrt(high.failed * (1 - high.failed) * (1/low.tasks + 1/high.tasks))
	v.gain -= max(0, high.failed-low.failed-3*chance)

	// A rise that nothing led us to expect must beat the noise too, or noise would
	// ratchet the limit up. CPU that is still filling is reason to expect one.
	expected := t.streak || t.refine || m.load > 0.5 && k.at.load < 0.8
	full := m.load > 0.9 && k.at.load > 0.9 && !k.at.glance
	bar := price * v.step
	if t.step > 0 && (full || !expected) {
		bar += 1.5 * v.err
	}
	// Nor may luck ratchet it down, while trials see few tasks and those are uneven.
	if few := k.patience()*k.at.n < 300; few && t.step < 0 && t.upset == 0 && m.load < 0.5 && k.at.spread > uneven {
		bar -= 0.7 * v.err
	}
	v.pays = v.gain > bar
	v.clear = v.gain-2*v.err > bar || v.gain+2*v.err < 3*price*v.step
	return v
}

// decided reports that more of the trial is not worth its time.
func (k *knee) decided(m sample, v verdict) bool {
	t := k.trial
	switch {
	case m.glance && t.far && v.pays: // too good to take on a glance
		return false
	case t.upset > 0 && v.straight() && k.crowd.wary() && (t.seen.tasks == 0 || m.glance):
		return false // before the limit climbs, a second round shows whether neighbours are moving
	case v.clear, m.beats >= k.patience() && !m.glance:
		return true
	case m.tasks > 4*k.at.tasks+8: // the doubt that is left is about home
		return true
	}
	onCourse := t.streak && v.straight()
	unpromising := v.gain < price*v.step+v.err/2 && v.gain+2*v.err < linear*v.step
	return t.step > 0 && (onCourse || unpromising)
}

// withLoad refines a gain in rate by the gain in CPU use, for work that keeps
// the CPU busy. Use is steadier than rate but can be waste, so it counts for as
// much as the rate is in doubt.
func withLoad(low, high sample, gain, err float64) (float64, float64) {
	if high.load < 0.5 || low.load == 0 || low.glance || high.glance { // growing costs CPU too
		return gain, err
	}
	doubt := err * err / (err*err + busyNoise*busyNoise)
	return gain + doubt*(max(0, math.Log(high.load/low.load))-gain), err * math.Sqrt(1-doubt)
}
