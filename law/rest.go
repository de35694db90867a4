package law

import (
	"fmt"
	"math"
)

// rest measures home, watches it for a change, and starts trials as they fall due.
func (k *knee) rest(o Observation, m sample) (Decision, bool) {
	switch {
	case m.tasks == 0:
		return wait()
	case k.at.tasks == 0:
		return k.arrive(o, m)
	case k.at.mayFlatter(m) && m.tasks >= 3 && m.spread > uneven && k.at.slowdown(m) > upset:
		k.restart(k.home) // a few lucky tasks have ended the climb
		return k.arrive(o, m)
	}
	if d, ok := k.upset(o, m, 0); ok {
		return d, true
	}
	switch {
	case !m.settled():
		return wait()
	case !o.Bound:
		return k.stay("the limit is not holding work back")
	case m.failed == 1:
		return k.stay("every task is failing")
	case o.Limit < k.home: // the memory guard has stepped in
		k.move(o.Limit, m)
	}

	k.clock += m.beats
	if slower := k.at.slowdown(m); !k.at.glance && math.Abs(slower) > minStep+3*k.noise.between(k.at, m) {
		return k.changed(o, m, slower)
	}
	if k.at.load > 0.8 && m.load < 0.4 && k.at.slowdown(m) < minStep && m.rate > 0.8*k.at.rate { // not just descheduled
		k.restart(k.home)
		return k.stay("the CPU has fallen idle")
	}
	k.noise.learn(k.at, m)
	k.at = k.at.blend(m, k.patience())
	if k.usual.glance || k.usual.slowdown(k.at) < 0 {
		k.usual = k.at
	}
	return k.tryWhatIsDue(o)
}

// changed answers a change at home that is too mild for upset. What was measured
// before it is stale, and the knee has probably moved the other way.
func (k *knee) changed(o Observation, m sample, slower float64) (Decision, bool) {
	k.noise.learn(k.at, m)
	k.floor, k.harmed = sample{}, false
	k.move(k.home, m)
	for _, s := range []*schedule{&k.up, &k.down} {
		s.wait = min(s.wait, 4)
		s.due = min(s.due, k.clock+s.wait)
	}
	if slower > 0 {
		return k.try(o, trial{step: -min(slower, maxStep)}, fmt.Sprintf("tasks got %.1f× slower", math.Exp(slower)))
	}
	return k.try(o, trial{step: min(-2*slower, maxStep)}, fmt.Sprintf("tasks got %.1f× faster", math.Exp(-slower)))
}

// arrive takes the first look at a new home. With nothing to compare, a glance will do.
func (k *knee) arrive(o Observation, m sample) (Decision, bool) {
	early := k.stall.blind && o.Bound && m.n < 0.6*float64(k.home) // these began under a lower limit
	switch {
	case o.Elapsed < minBeat || m.tasks < m.n/4 || early:
		return wait()
	case m.failed == 1 && (o.Done > 0 || k.home >= blindLimit):
		return k.stay("every task is failing")
	}
	k.move(k.home, k.glance(o, m))
	if k.stall.blind { // these tasks were joined by others, so they may have queued
		k.floor = sample{}
	}
	if o.Bound && k.up.due <= k.clock {
		step := min(k.up.step, max(math.Log(8*m.n/float64(k.home)), math.Ln2)) // home may be far above what was measured
		return k.try(o, trial{step: step, streak: k.up.step > bold}, "climbing")
	}
	return k.stay("holding")
}

func (k *knee) tryWhatIsDue(o Observation) (Decision, bool) {
	up := k.clock >= k.up.due && k.home < o.Max
	down := k.clock >= k.down.due && k.home > o.Min
	switch {
	case k.clock < k.refusal.calm:
	case down && (!up || k.down.due < k.up.due):
		step := max(k.down.step, k.resolution())
		if queue, ok := k.at.queue(k.floor); !ok || queue >= step/3 || k.down.wait >= 100 {
			return k.try(o, trial{step: -step}, "checking that the limit is needed")
		}
		k.down.wait *= 3 // it would lose, unless the floor is out of date
		k.down.due = k.clock + k.down.wait
	case up:
		return k.try(o, trial{step: max(k.up.step, k.resolution()), streak: k.up.step == maxStep}, "looking for spare capacity")
	}
	return k.stay("holding")
}

// upset cuts the limit if tasks have slowed by more than a step explains. The
// cut is to what Little's law says would leave no queue. It is only a trial: if
// the slowdown has nothing to do with load, it loses.
func (k *knee) upset(o Observation, m sample, explained float64) (Decision, bool) {
	usual, calm := k.usual, m
	calm.spread = usual.spread // a round that spans the change is no guide to noise
	threshold := upset + explained + 3*k.noise.between(usual, calm)
	switch {
	case k.trial.upset > 0: // the round that raised the alarm may have seen only part of the change
		threshold = max(threshold, usual.slowdown(k.at)+upset)
	case usual.glance && !m.settled():
		threshold += 3 * upset
	}
	if usual.glance { // it may have seen only the quick ones among uneven tasks
		threshold += 3 * min(m.spread, 1)
	}
	if usual.slowdown(m) < threshold {
		return wait()
	}

	slower := max(usual.slowdown(m), math.Log(m.latency/usual.latency))
	reason := fmt.Sprintf("tasks got %.1f× slower", math.Exp(slower))
	k.crowd.expect(usual)
	k.restart(clamp(int(math.Round(m.n)), o.Min, o.Limit))
	cut := min(slower, math.Log(float64(k.home)/firstLimit))
	switch {
	case k.home <= max(firstLimit, o.Min):
		return k.stay(reason)
	case m.failed == 1: // no trial could be judged
		k.home = int(float64(k.home) / math.Exp(cut))
		return k.stay(reason + ", and fail")
	}
	k.at, k.usual = m, usual
	return k.try(o, trial{step: -cut, upset: slower}, reason)
}
