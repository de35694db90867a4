package law

import (
	"fmt"
	"math"
)

// The longest waits between trials that cost nothing, in beats. Only a trial can
// show new capacity, whereas lost capacity shows as a slowdown at home. Shorter
// waits notice sooner, and keep more tasks queueing.
const (
	upWait   = 12
	downWait = 200
)

// An outcome is a trial that has ended.
type outcome struct {
	trial
	verdict   verdict
	won       bool
	home, m   sample // what home gave before it, and what it gave
	floor     sample // before it
	low, high int
	beats     float64 // how long it took, by home's round trip
	reason    string
}

// conclude moves home if the trial won, and chooses what to try next.
func (k *knee) conclude(o Observation, m sample, v verdict) (Decision, bool) {
	t := k.trial
	if t.upset > 0 { // home was measured in mid-change, so only a plain loss undoes the cut
		v.pays = v.straight()
	}
	r := outcome{
		trial: t, verdict: v, won: v.pays == (t.step > 0), home: k.at, m: m, floor: k.floor,
		low: min(k.home, t.limit), high: max(k.home, t.limit), beats: (o.Age - t.began).Seconds() / k.at.beat,
	}
	r.reason = fmt.Sprintf("%d in flight gave %.2f× the rate of %d", r.high, math.Exp(v.gain), r.low)
	if v.late {
		r.reason = fmt.Sprintf("tasks were overdue with %d in flight", r.high)
	}

	k.clock += min(r.beats, m.beats+1)
	if t.step < 0 {
		k.lowerFloor(m)
	}
	if r.won {
		k.win(r)
	} else {
		k.lose(r)
	}
	if t.upset > 0 {
		k.usual = k.at
	}
	return k.follow(o, r)
}

func (k *knee) schedules(step float64) (this, other *schedule) {
	if step > 0 {
		return &k.up, &k.down
	}
	return &k.down, &k.up
}

// win moves home, and brings the next trials forward.
func (k *knee) win(r outcome) {
	usual, size := k.usual, math.Abs(r.step)
	if r.m.glance && r.step > 0 && !r.verdict.straight() {
		// Once tasks queue, throughput has nothing to catch up on.
		r.m.rate = clamp(r.m.seen, min(r.home.rate, r.m.rate), r.m.rate)
	}
	k.move(r.limit, r.m)
	this, other := k.schedules(r.step)
	this.step, other.step = min(2*size, 0.4), size/2
	this.wait, other.wait = max(this.wait/4, 2), max(other.wait/4, 2)
	if r.verdict.straight() && r.upset == 0 {
		k.usual = usual // the step added no latency, so any that there is comes from elsewhere
	}
	if r.verdict.straight() && r.step > 0 {
		other.wait = max(other.wait, upWait) // a lower limit has just lost
	}
	this.due, other.due = k.clock+this.wait, k.clock+other.wait
}

// lose puts off the next such trial, for as long as this one's cost demands.
func (k *knee) lose(r outcome) {
	v, size := r.verdict, math.Abs(r.step)
	this, _ := k.schedules(r.step)
	longest, cost := float64(downWait), 0.0
	if r.m.tasks > 0 {
		queueing := price * (0.5 + r.home.load/2) * max(r.step, 0)
		cost = r.beats * (max(0, 1-r.m.rate/r.home.rate-v.err/2) + queueing)
	}
	if r.step > 0 {
		longest = upWait
		k.harmed = k.harmed || size < math.Ln2 && (v.late || v.gain+2*v.err < -minStep)
	}
	if r.warm { // warming up was a cost too
		this.wait, longest = max(this.wait, r.beats), 4*longest
	}
	this.wait = min(3*this.wait, max(longest, cost/trialCost))
	this.due = k.clock + this.wait

	this.step = min(size, math.Ln2) / 2
	if !v.clear && (r.step < 0 || v.gain > -0.1) { // it was too small to tell
		this.step = min(1.5*size, 0.4)
	}
}

// follow starts the trial that an outcome calls for at once, if there is one.
func (k *knee) follow(o Observation, r outcome) (Decision, bool) {
	v, size, blind := r.verdict, math.Abs(r.step), k.stall.blind
	k.stall.blind = false
	streak := func(step float64) (Decision, bool) { return k.try(o, trial{step: step, streak: true}, r.reason) }
	rose := r.won && r.step > 0
	switch {
	case blind && !r.won:
		return streak(-math.Ln2)
	case r.upset > 0 && !r.won && v.straight(): // load was not the cause, so slower tasks need more in flight
		return streak(min(r.upset, maxStep))
	case rose && !v.straight() && v.gain > v.step/3 && r.m.load > 0.4 && r.m.load < 0.9: // the CPU makes a soft knee, where it is full
		return streak(min(size, math.Ln2))
	case r.straddles():
		return k.bisect(o, r)
	case r.refine:
		k.settle(size)
	case rose && v.gain >= 0.9*v.step:
		return streak(min(3*size, maxStep))
	case rose && v.straight(): // the knee may be just ahead, or just behind
		return streak(min(3*size, math.Ln2))
	case r.won && r.step < 0 && (v.clear || r.m.load > 0.95):
		if step := r.descent(); step > minStep {
			return streak(-step)
		}
	case !r.won && r.step > 0:
		return k.lookFar(o, r)
	}
	return k.stay(r.reason)
}

// straddles reports that a large step has the knee within it.
func (r outcome) straddles() bool {
	leapt := r.upset > 0 || r.streak && (r.step > 0 || !r.won)
	return leapt && math.Abs(r.step) > bold && !r.verdict.straight()
}

// bisect tries the middle of where the knee can be: below the high limit, and by
// Little's law no lower than the low limit times the gain.
func (k *knee) bisect(o Observation, r outcome) (Decision, bool) {
	size := math.Abs(r.step)
	k.up.step, k.down.step = size/6, size/6
	low, high := min(float64(r.low), r.home.n, r.m.n), float64(r.high) // a blind rise leaves home above what was measured
	if r.verdict.late {                                                // the high limit is far past the knee
		low, high = float64(r.low), 0.6*high
	}
	middle := math.Sqrt(low * math.Exp(max(r.verdict.gain, -size)) * high)
	if r.verdict.late && k.usual.slowdown(r.home) > 0.15 { // there was a queue already
		middle, k.down.due = float64(r.low), 0
	}
	if step := math.Log(middle / float64(k.home)); math.Abs(step) > minStep {
		return k.try(o, trial{step: clamp(step, -maxStep, maxStep), refine: true}, r.reason)
	}
	k.settle(size / 2)
	return k.stay(r.reason)
}

// settle plans the first small trials after a bisection.
func (k *knee) settle(size float64) {
	k.up.step, k.down.step = size/3, size/3
	k.up.due, k.down.due = k.clock+1, k.clock
	queue, ok := k.at.queue(k.floor)
	k.down.step = max(k.down.step, min(queue/2, math.Ln2))
	if ok && queue < 0.15 { // nothing is queueing, so look up first
		k.up.step = max(k.up.step, 0.15)
		k.up.due, k.down.due = k.clock, k.clock+1
	}
}

// descent is the next step down after one that won. It stops short of the queue that
// is left, since a server that thrashes loses its queue faster than its load.
func (r outcome) descent() float64 {
	step := min(-2*r.step, maxStep)
	if queue, ok := r.m.queue(r.floor); ok {
		return min(step, 0.7*queue)
	}
	return step
}

// lookFar now and then follows a harmless loss with twice, four and eight times
// the limit. A plateau may be false, and looking past it costs only queueing.
func (k *knee) lookFar(o Observation, r outcome) (Decision, bool) {
	v := r.verdict
	harmless := !o.Awaited && !v.late && !k.harmed && v.gain > -minStep-min(v.err, 0.1)
	if !harmless || !r.far && (k.clock < k.far.due || k.crowd.strikes > 0) {
		return k.stay(r.reason)
	}
	if !r.far {
		k.far.wait *= 2
		k.far.due = k.clock + k.far.wait
	}
	doublings := math.Round(r.step/math.Ln2) + 1
	memory := float64(k.home) * (math.Exp2(doublings) - 1) * float64(o.TaskMemory)
	if doublings >= 3.5-2*r.home.load || memory > float64(o.Memory)/2 {
		return k.stay(r.reason)
	}
	return k.try(o, trial{step: doublings * math.Ln2, far: true}, "looking past the plateau")
}
