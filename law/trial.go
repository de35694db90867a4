package law

import (
	"math"
	"time"
)

// faultRate is how many bytes of fresh memory a process is taken to touch in a
// second. Higher judges a trial while its heap is still growing; lower is slow
// to judge it at all.
const faultRate = 1 << 30

// uneven is the relative variance of task times above which the first tasks to end
// say nothing of the rest. Higher judges sooner, and takes cache hits for a gain.
const uneven = 0.3

// A trial is a stay at another limit than home.
type trial struct {
	limit  int
	step   float64 // from home: negative for a lower limit
	streak bool    // the trial before it won, so this one is expected to
	refine bool    // it lies between two limits that have been measured
	far    bool    // it looks past a plateau
	upset  float64 // the slowdown that caused it

	began   time.Duration // the limiter's age when it did
	drained time.Duration // and when the tasks over its limit had ended
	warm    bool          // it has been given time to warm up
	seen    sample        // its rounds so far
}

// try starts a trial, as far as the bounds and the CPU allow.
func (k *knee) try(o Observation, t trial, reason string) (Decision, bool) {
	home := float64(k.home)
	if t.step > 0 {
		if !t.far && k.at.load > 0 { // tasks that use the CPU can't gain much beyond filling it
			room := 1.4
			if k.at.glance { // some of that load was the cost of growing
				room = 2
			}
			t.step = min(t.step, math.Log(room/k.at.load))
		}
		if k.crowd.wary() {
			t.step = min(t.step, waryStep)
		}
		t.limit = max(int(math.Round(home*math.Exp(t.step))), k.home+1)
		if all := o.Running + o.Waiting; t.step == maxStep && all <= t.limit*8/5 {
			t.limit = max(t.limit, all) // a small remainder would cost a whole beat
		}
	} else {
		t.limit = min(int(math.Round(home*math.Exp(t.step))), k.home-1)
	}
	t.limit = clamp(t.limit, o.Min, highest(o))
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
	t := &k.trial
	if o.Running > o.Limit || !o.Bound {
		t.drained = o.Age
	}
	if m.tasks == 0 {
		if k.overdue(o, m) { // waiting for a swamped server's answer would keep it swamped
			return k.conclude(o, m, verdict{step: t.step, clear: true, late: true})
		}
		return wait()
	}
	if d, ok := k.upset(o, m, 3*max(t.step, 0)); ok {
		return d, true
	}
	if !m.settled() {
		if o.Elapsed < minBeat || !t.glanceable(m) || !k.at.glance && k.at.spread > uneven {
			return wait()
		}
		m = k.glance(o, m)
	}
	if !o.Bound && k.at.slowdown(m) < upset {
		if t.step < 0 {
			return k.stay("the limit is not holding work back")
		}
		return wait()
	}

	m = t.seen.blend(m, math.Inf(1))
	v := k.compare(m)
	// New tasks spend CPU on growing the heap and on connecting, but only once.
	cold := t.step > 0 && m.load > 0.5 && !v.straight() && !t.warm && (t.streak || o.TaskMemory > 0)
	switch {
	case !cold && k.decided(m, v):
		return k.conclude(o, m, v)
	case m.glance:
		return wait()
	case cold:
		growth := float64(t.limit-k.home) * float64(o.TaskMemory)
		t.warm = (o.Age - t.began).Seconds() > growth/faultRate
	default:
		t.seen = m
	}
	return Decision{Limit: t.limit, Reason: "measuring"}, true
}

// glanceable reports whether the trial may be judged by its first few tasks.
func (t *trial) glanceable(m sample) bool {
	expected := t.streak || t.refine || t.far || t.upset > 0
	saturated := t.step > 0 && m.load > 0.85 // then the first to end say nothing of the rest
	return expected && math.Abs(t.step) >= bold && !saturated && !t.warm && t.seen.tasks == 0 &&
		m.tasks >= max(m.n/5, min(3, m.n/3))
}

// overdue reports that some task of an upward trial should have ended by now.
func (k *knee) overdue(o Observation, m sample) bool {
	t := k.trial
	allowed := 2.5 * k.at.beat * (1 + 2*math.Sqrt(k.at.spread))
	if m.load > 0.5 { // it is our own CPU that is swamped, and perhaps only warming up
		allowed *= 4
	}
	if t.far {
		allowed *= math.Exp(t.step)
	}
	return t.step > 0 && t.seen.tasks == 0 && o.Bound && (o.Age-t.drained).Seconds() > allowed
}
