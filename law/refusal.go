package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// calmTasks is how many tasks must succeed for each refusal before a
	// settled law risks another. Fewer finds new capacity sooner, and is
	// refused more.
	calmTasks = 150

	// paceMargin is how far under a quota pacing resumes. Closer wastes less of
	// the quota, and lets jitter pass it.
	paceMargin = 0.015

	// minStretch is the fewest successes from which a quota is estimated. More
	// gives a closer estimate, after more refusals.
	minStretch = 16
)

// refusal is the state kept for a server that refuses work.
//
// A refusal does not say whether the server counts calls in flight or calls a
// second. So the law answers with a lower limit or with pacing, and keeps
// whichever gets more through until the next run of refusals.
type refusal struct {
	pace    float64 // 0 while the answer is a limit
	step    float64 // its latest rise
	base    float64 // the pace that the latest run of refusals left
	least   float64 // the floor of cuts that have not stopped the refusals
	bursts  bool    // the server has let a pace pass for a while, and then refused it
	latency time.Duration

	// A server that refuses the second call of all saves up no burst, so a pace
	// that it has let pass is within its quota.
	strict bool
	proven float64 // the latest such pace
	short  bool    // the quota may lie well above the pace

	since    time.Duration // when the latest run of refusals began
	done     int64         // successes by then
	admitted int64         // successes by then, with the tasks that were being served
	count    int           // its refusals
	through  float64       // the rate of successes before it

	runs int        // runs of refusals since what gets through last changed
	got  [2]float64 // the rate under a limit, and under pacing, less a penalty for refusals
	turn bool       // the answer that did worse is having a turn
	calm float64    // the clock before which no trial starts
}

// calmFor is how many tasks should succeed before the next rise. A young
// estimate is tested sooner.
func (r *refusal) calmFor() float64 {
	if r.turn || r.short {
		return minStretch
	}
	return min(calmTasks*float64(r.count), 4*math.Exp2(float64(min(r.runs, 10))))
}

func (k *knee) refused(o Observation) (Decision, bool) {
	r := &k.refusal
	if r.pace == 0 {
		r.latency = max(o.Typical, minBeat)
	}
	if r.count == 0 {
		r.strict = o.Done+int64(o.Running) == 1
	}
	if r.count == 0 || o.Done-r.admitted >= minStretch {
		r.choose(o)
	}
	r.count += o.Refused
	r.admitted = min(r.admitted, o.Done+int64(o.Running))
	if r.pace == 0 && o.Running == 0 && o.Limit == 1 && r.through > 0 {
		// No limit is lower, so this is no count of calls in flight.
		r.pace, r.step, r.got[0], r.runs = max(r.through, r.proven), 0, 0, min(r.runs, 3)
	}
	if r.pace > 0 {
		return r.decision("refused")
	}

	// Each refusal retires its slot, which leaves just as many as are served.
	k.move(clamp(o.Running, o.Min, o.Limit), sample{})
	k.truce.left, k.crowd.strikes = 0, 0
	r.calm = k.clock + r.calmFor()/float64(k.home)
	k.up.wait = min(2*k.up.wait, 12)
	k.up.step, k.up.due = 1/float64(k.home), max(r.calm, k.clock+k.up.wait)
	k.down.step, k.down.due = minStep, max(k.down.due, k.up.due+1)
	return k.stay(fmt.Sprintf("refused with %d in flight", o.Running+1))
}

// choose begins a run of refusals, and picks the answer to it.
func (r *refusal) choose(o Observation) {
	done, refused := float64(o.Done-r.done), float64(r.count)
	before := r.through
	r.through = done / max(o.Age-r.since, minBeat).Seconds()
	r.since, r.done, r.admitted, r.count = o.Age, o.Done, o.Done+int64(o.Running), 0
	if refused == 0 {
		return
	}

	this, next := 0, r.through*(1-2*paceMargin)
	r.short = r.strict && r.proven == 0 && !r.bursts
	switch {
	case r.pace == 0:
		next = max(next, r.proven)
	case r.step > 0 && r.strict:
		this, r.least, next = 1, 0, r.pace/math.Exp(r.step)
		r.proven, r.short = next, r.step > 3*paceMargin
	case r.proven > 0 && refused < done/8: // a call came a little early
		this, next = 1, r.pace*(1-2*paceMargin)
		r.proven = next
	case r.step > 0:
		// The quota lies between what got through and the last pace that passed,
		// which may have been spending a saved-up burst.
		this, r.least = 1, 0
		next = r.through * (1 - paceMargin)
		if !r.bursts {
			next = max(next, math.Sqrt(r.through*r.pace/math.Exp(r.step)))
		}
	default:
		// Refusals that have nothing to do with our pace must not cut it for ever.
		if this = 1; r.least == 0 || r.through < r.pace/2 {
			r.least = 0.8 * r.through
		}
		if r.bursts = true; r.pace < r.least {
			next = r.least
		}
		r.proven = min(r.proven, next)
	}
	next = max(next, r.base/4)

	r.runs++
	if !r.turn && math.Abs(math.Log(r.through/before)) > 0.2 && refused < done/10 {
		r.runs = min(r.runs, 5)
	}
	r.got[this] = max(next, r.through) * done / (done + 4*refused)
	pacing := r.got[1] > r.got[0]
	r.turn = r.runs&(r.runs-1) == 0 && pacing == (this == 1) && r.got[0] > 0 // ever more rarely
	r.turn = r.turn && (this == 0 || r.proven == 0)
	pacing = pacing != r.turn
	if this == 0 && !r.turn {
		next = max(next, r.got[1])
	}
	r.pace, r.step = 0, 0
	if pacing {
		r.pace, r.base = next, next
	}
}

// paced raises the pace for as long as the work keeps up with it.
func (k *knee) paced(o Observation) (Decision, bool) {
	r := &k.refusal
	enough := max(4, 2*o.Concurrency, min(r.calmFor(), 2*calmTasks+r.calmFor()/4)*paceMargin/max(r.step, paceMargin)) // bolder steps come sooner
	if float64(o.Tasks) < enough || o.Elapsed < 4*minBeat {
		return wait()
	}
	if !o.Bound {
		return r.decision("the pace is not holding work back")
	}
	if o.Concurrency > 0.9*float64(o.Limit) {
		*r = refusal{}
		k.restart(o.Limit)
		k.up.step = minStep
		return k.stay("the work no longer keeps up with the pace")
	}
	r.step = clamp(2*r.step, paceMargin, math.Ln2)
	r.pace *= math.Exp(r.step)
	return r.decision("no refusals")
}

func (r *refusal) decision(why string) (Decision, bool) {
	return Decision{
		Limit:  int(2*r.pace*r.latency.Seconds()) + 3, // room for uneven latency
		Pace:   r.pace,
		Reason: fmt.Sprintf("%s; pacing at %.3g a second", why, r.pace),
	}, true
}
