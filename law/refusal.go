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
	paceMargin = 0.04
)

// refusal is the state kept for a server that refuses work.
//
// A refusal does not say whether the server counts calls in flight or calls a
// second. So the law answers with a lower limit or with pacing, and keeps
// whichever gets more through until the next run of refusals.
type refusal struct {
	pace float64 // 0 while the answer is a limit
	step float64 // the next rise of pace
	wall int     // the limit that the latest refusals left

	since    time.Duration // when the latest run of refusals began
	done     int64         // successes by then
	lastAt   time.Duration // when it ended
	lastDone int64
	count    int // its refusals

	runs    int        // runs of refusals since what gets through last changed
	got     [2]float64 // the rate under a limit, and under pacing, less a penalty for refusals
	latency time.Duration
	calm    float64 // the clock before which no trial starts
}

// calmFor is how many tasks should succeed before the next rise. A young
// estimate is tested sooner.
func (r *refusal) calmFor() float64 {
	return min(calmTasks*float64(r.count), 4*math.Exp2(float64(min(r.runs, 10))))
}

func (k *knee) refused(o Observation) (Decision, bool) {
	r := &k.refusal
	if k.at.tasks > 0 && r.pace == 0 {
		r.latency = time.Duration(k.at.beat * float64(time.Second))
	}
	r.latency = max(r.latency, minBeat)
	if r.count == 0 || o.Done > r.lastDone && o.Age-r.lastAt > r.latency {
		r.choose(o)
	}
	r.count += o.Refused
	r.lastAt, r.lastDone = o.Age, o.Done

	// Each refusal retires its slot, which leaves just as many as are served.
	r.wall = clamp(o.Running, o.Min, o.Limit)
	if r.pace > 0 {
		return r.decision("refused")
	}
	at := k.at
	k.move(r.wall, sample{})
	k.stall.after = 0
	at.tasks = 0
	k.at = at
	r.calm = k.clock + r.calmFor()/float64(r.wall)
	k.up.wait = min(2*k.up.wait, 12)
	k.up.step, k.up.due = 1/float64(r.wall), max(r.calm, k.clock+k.up.wait)
	k.down.step, k.down.due = minStep, max(k.down.due, k.up.due+1)
	return k.stay(fmt.Sprintf("refused with %d in flight", o.Running+1))
}

// choose begins a run of refusals, and picks the answer to it.
func (r *refusal) choose(o Observation) {
	first := r.count == 0
	done := float64(o.Done - r.done)
	through := done / (o.Age - r.since).Seconds()
	penalty := done / (done + 4*float64(r.count))
	r.since, r.done, r.count = o.Age, o.Done, 0
	if first {
		return
	}

	this := 0
	if r.pace > 0 {
		this = 1
	}
	r.runs++
	if was := r.got[this]; was > r.got[1-this] && math.Abs(math.Log(through*penalty/was)) > upset {
		r.runs = min(r.runs, 3)
	}
	r.got[this] = through * penalty
	pacing := r.got[1] > r.got[0]
	if r.runs&(r.runs-1) == 0 && pacing == (this == 1) { // ever more rarely, give the other a turn
		pacing = !pacing
	}
	switch {
	case !pacing:
		r.pace = 0
	case r.pace > 0:
		r.pace = max(through, min(r.pace*math.Exp(-r.step/2), 2*through)*0.9)
	default:
		r.pace = through
	}
	r.pace *= 1 - paceMargin
	r.step = 0
}

// paced raises the pace for as long as the work keeps up with it.
func (k *knee) paced(o Observation) (Decision, bool) {
	r := &k.refusal
	enough := max(4, 2*o.Concurrency)
	if r.step == 0 {
		enough = max(enough, r.calmFor())
	}
	if float64(o.Tasks) < enough || o.Elapsed < 4*minBeat {
		return Decision{}, false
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
	r.step = clamp(2*r.step, paceMargin/2, math.Ln2)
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
