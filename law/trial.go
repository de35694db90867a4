package law

import (
	"fmt"
	"math"
	"time"
)

// faultRate is how many bytes of fresh memory a process is taken to touch in a
// second. Higher judges a trial while its heap is still growing; lower is slow
// to judge it at all.
const faultRate = 1 << 30

// A trial is a round at another limit than home.
type trial struct {
	limit  int
	step   float64 // from home: negative for a lower limit
	streak bool    // the trial before it won, so this one is expected to
	refine bool    // it lies between two limits that have been measured
	far    bool    // it looks past a plateau
	warm   bool    // its rounds of warming up are over
	upset  float64 // the slowdown that caused it

	seen    sample        // its rounds so far
	began   time.Duration // the limiter's age when it did
	drained time.Duration // and when the tasks over its limit had ended
}

// try starts a trial, as far as the bounds and the CPU allow.
func (k *knee) try(o Observation, t trial, reason string) (Decision, bool) {
	home := float64(k.home)
	if t.step > 0 {
		// Tasks that use the CPU can't gain much beyond filling it.
		if !t.far && k.at.load > 0 {
			room := 1.4
			if k.at.glance { // some of that load was the cost of growing
				room = 2
			}
			t.step = min(t.step, math.Log(room/k.at.load))
		}
		t.limit = max(int(math.Round(home*math.Exp(t.step))), k.home+1)
		// A remainder left waiting would cost a whole round trip.
		if all := o.Running + o.Waiting; t.step == maxStep && all <= t.limit*8/5 {
			t.limit = max(t.limit, all)
		}
	} else {
		t.limit = min(int(math.Round(home*math.Exp(t.step))), k.home-1)
	}
	t.limit = clamp(t.limit, o.Min, o.Max)
	if t.limit == k.home || (t.limit > k.home) != (t.step > 0) {
		return k.stay(reason + ", but the limit is at its bound")
	}
	t.step = math.Log(float64(t.limit) / home)
	t.began, t.drained = o.Age, o.Age
	k.trial = t
	return Decision{Limit: t.limit, Reason: reason}, true
}

// judge ends the trial as soon as its outcome is clear, or patience runs out.
func (k *knee) judge(o Observation, m sample) (Decision, bool) {
	t := k.trial
	step := math.Abs(t.step)
	if o.Running > o.Limit || !o.Bound {
		k.trial.drained = o.Age
	}
	if m.tasks == 0 {
		if t.step > 0 && t.seen.tasks == 0 && o.Bound && (o.Age-k.trial.drained).Seconds() > k.overdue(m) {
			// Waiting for a swamped server's answer would keep it swamped.
			return k.conclude(o, m, verdict{step: step, clear: true, late: true})
		}
		return Decision{}, false
	}
	if d, ok := k.upset(o, m, 3*max(t.step, 0)); ok {
		return d, true
	}
	if !m.settled() {
		expected := t.streak || t.refine || t.far || t.upset > 0
		if !expected || t.warm || t.seen.tasks > 0 || step < bold || m.load > 0.85 && t.step > 0 || m.tasks < max(m.n/5, min(3, m.n/3)) || o.Elapsed < minBeat {
			return Decision{}, false
		}
		m = m.glanced(k.counted(o))
	}
	if !o.Bound && k.at.slowdown(m) < upset {
		if t.step < 0 {
			return k.stay("the limit is not holding work back")
		}
		return Decision{}, false
	}

	m = t.seen.blend(m, math.Inf(1))
	v := k.compare(m)
	bar := price * v.step
	filling := m.load > 0.5 && k.at.load < 0.8 // a full CPU will stop this soon enough
	full := m.load > 0.9 && k.at.load > 0.9 && !k.at.glance
	if t.step > 0 && (full || !t.streak && !t.refine && !filling) {
		bar += 1.5 * v.err // or noise would ratchet the limit up
	}
	v.pays = v.gain > bar
	v.clear = v.gain-2*v.err > bar || v.gain+2*v.err < 3*price*v.step
	switch {
	case t.step > 0 && m.load > 0.5 && v.gain < linear*v.step && !t.warm && (t.streak || o.TaskMemory > 0):
		// New tasks spend CPU on growing the heap and on connecting, once.
		if m.glance {
			return Decision{}, false
		}
		grown := float64(t.limit-k.home) * float64(o.TaskMemory)
		k.trial.warm = (o.Age - t.began).Seconds() > grown/faultRate
		return Decision{Limit: t.limit, Reason: "warming up"}, true
	case m.glance && t.far && v.pays:
		return Decision{}, false
	case v.clear, m.beats >= k.patience() && !m.glance:
	case t.streak && t.step > 0 && v.gain > linear*v.step: // as expected
	case m.tasks > 4*k.at.tasks+8: // the doubt that is left is about home
	case t.step > 0 && v.gain < price*v.step+v.err/2 && v.gain+2*v.err < linear*v.step: // not promising
	case m.glance:
		return Decision{}, false
	default:
		k.trial.seen = m
		return Decision{Limit: t.limit, Reason: "measuring"}, true
	}
	return k.conclude(o, m, v)
}

// overdue is the time by which some task of an upward trial should have ended.
func (k *knee) overdue(m sample) float64 {
	wait := 2.5 * k.at.beat * (1 + 2*math.Sqrt(k.at.spread))
	if m.load > 0.5 { // it is our own CPU that is swamped, and perhaps only warming up
		wait *= 4
	}
	if k.trial.far {
		wait *= math.Exp(k.trial.step)
	}
	return wait
}

// A verdict compares the higher of two limits with the lower.
type verdict struct {
	step, gain float64 // in concurrency and in rate
	err        float64 // the standard error of gain
	pays       bool    // the higher limit is worth having
	clear      bool    // noise can't account for that
	late       bool    // nothing could be measured in time
}

func (k *knee) compare(m sample) verdict {
	low, high := k.at, m
	if k.trial.step < 0 {
		low, high = high, low
	}
	v := verdict{
		step: max(math.Log(high.n/low.n), math.Abs(k.trial.step)/2),
		gain: math.Log(high.rate / low.rate),
		err:  k.noise.between(low, high),
	}
	v.gain, v.err = withLoad(low, high, v.gain, v.err)
	// Quick failures leave the rate of successes flat, but use up the items.
	chance := math.Sqrt(high.failed * (1 - high.failed) * (1/low.tasks + 1/high.tasks))
	v.gain -= max(0, high.failed-low.failed-3*chance)
	return v
}

// conclude acts on a verdict: it moves home if the trial won, and chooses what
// to try next.
func (k *knee) conclude(o Observation, m sample, v verdict) (Decision, bool) {
	t, home := k.trial, k.at
	low, high := min(k.home, t.limit), max(k.home, t.limit)
	step := math.Abs(t.step)
	reason := fmt.Sprintf("%d in flight gave %.2f× the rate of %d", high, math.Exp(v.gain), low)
	if v.late {
		reason = fmt.Sprintf("tasks were overdue with %d in flight", high)
	}
	trips := (o.Age - t.began).Seconds() / home.beat
	k.clock += min(trips, m.beats+1)

	this, other, longest := &k.up, &k.down, 12.0
	if t.step < 0 {
		this, other, longest = &k.down, &k.up, 200
	}
	if t.upset > 0 {
		switch moving := math.Abs(home.slowdown(m)) > 0.1+2*v.err; {
		case !moving: // the change is the server's own, and is over
			k.crowd.anchor = sample{}
		case k.crowd.strikes > 0: // taking the room back would feed a contest
			v.pays = false
		}
	}
	won := v.pays == (t.step > 0)
	if t.step < 0 {
		k.note(m)
	}
	if won {
		usual := k.usual
		k.move(t.limit, m)
		if t.upset == 0 && v.gain > linear*v.step {
			k.usual = usual // the step added no latency, so any that there is comes from elsewhere
		}
		this.wait, other.wait = max(this.wait/4, 2), max(other.wait/4, 2)
		this.step, other.step = min(step, 0.4), step/2
		if t.step > 0 && v.gain > linear*v.step {
			other.wait = max(other.wait, 12) // a lower limit has just lost
		}
		other.due = k.clock + other.wait
	} else {
		lost := 0.0
		if m.tasks > 0 {
			lost = trips * (max(0, 1-m.rate/home.rate-v.err/2) + price*(0.5+home.load/2)*max(t.step, 0))
		}
		if t.warm {
			this.wait, longest = max(this.wait, trips), 4*longest // warming up was a cost too
		}
		this.wait = min(3*this.wait, max(longest, lost/trialCost))
		this.step = min(step, math.Ln2) / 2
		if !v.clear && (t.step < 0 || v.gain > -0.1) {
			this.step = min(1.5*step, 0.4)
		}
	}
	this.due = k.clock + this.wait
	if t.upset > 0 {
		k.usual = k.at
	}
	straight := v.gain > linear*v.step
	if (won || t.upset > 0) && k.crowd.watch(k.at, m.beats) {
		return k.stay("latency keeps rising: there may be neighbours")
	}

	if t.step > 0 && t.step < maxStep/2 && (v.late || v.gain+2*v.err < -minStep) {
		k.harmed = true
	}
	blind := k.stall.blind
	k.stall.blind = false

	switch {
	case blind && !won:
		return k.try(o, trial{step: -math.Ln2, streak: true}, reason)

	case t.upset > 0 && !won && straight:
		// Load did not cause the slowdown, so slower tasks need more in flight.
		return k.try(o, trial{step: min(t.upset, maxStep), streak: true}, reason)

	case won && t.step > 0 && !straight && m.load > 0.4 && m.load < 0.9 && v.gain > v.step/3:
		// A knee made by the CPU is soft, and lies where the CPU is full.
		return k.try(o, trial{step: min(step, math.Ln2), streak: true}, reason)

	case !straight && step > bold && !t.refine && !t.far && (t.streak || t.upset > 0) && (t.step > 0 || t.upset > 0 || !won):
		// The knee is no lower than low × gain, by Little's law, and is below high.
		middle := math.Sqrt(float64(low) * math.Exp(max(v.gain, -step)) * float64(high))
		if v.late && k.usual.slowdown(home) > 0.15 { // there was a queue already
			middle, k.down.due = float64(low), 0
		}
		k.up.step, k.down.step = step/6, step/6
		if to := math.Log(middle / float64(k.home)); math.Abs(to) > minStep {
			return k.try(o, trial{step: clamp(to, -maxStep, maxStep), refine: true}, reason)
		}

	case t.refine:
		k.up.step, k.down.step = step/3, step/3
		k.up.due, k.down.due = k.clock+1, k.clock
		if queue, ok := k.queue(); ok && queue < 0.15 {
			k.up.step = max(k.up.step, 0.15)
			k.up.due, k.down.due = k.clock, k.clock+1 // nothing is queueing, so look up first
		}

	case won && t.step > 0 && straight:
		next := min(3*step, maxStep)
		if v.gain < 0.85*v.step { // the knee may be just ahead, or just behind
			next = min(next, math.Ln2)
		}
		return k.try(o, trial{step: next, streak: true}, reason)

	case won && t.step < 0 && (v.clear || m.load > 0.95):
		next := min(2*step, maxStep)
		if queue, ok := k.queue(); ok {
			next = min(next, queue)
		}
		if next > minStep {
			return k.try(o, trial{step: -next, streak: true}, reason)
		}

	case !won && t.step > 0 && !v.late && !k.harmed && v.gain > -minStep-min(v.err, 0.1) && (t.far || k.clock >= k.far.due && k.crowd.strikes == 0):
		// A plateau may be false, and looking past it costs only queueing.
		if !t.far {
			k.far.wait *= 2
			k.far.due = k.clock + k.far.wait
		}
		next := math.Ln2 * (math.Round(step/math.Ln2) + 1)
		extra := float64(k.home) * (math.Exp(next) - 1) * float64(o.TaskMemory)
		if next < (3.5-2*home.load)*math.Ln2 && extra <= float64(o.Memory)/2 {
			return k.try(o, trial{step: next, far: true}, "looking past the plateau")
		}
	}
	return k.stay(reason)
}
