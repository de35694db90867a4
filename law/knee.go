package law

import (
	"fmt"
	"math"
)

// Knee returns the default law. It seeks the smallest limit that gives nearly
// the highest rate of successful work, by one rule: try another limit, and keep
// the higher of the two only if the extra tasks pay for themselves in
// throughput. Steps grow while trials win and shrink when they lose.
func Knee() Law { return &knee{} }

// Steps and gains are natural logarithms of ratios. Times are in round trips.
const (
	// firstLimit is where a job starts. Higher saves a round trip, and swamps
	// a server that can take only two or three calls before anything is known.
	firstLimit = 2

	// price is the gain in rate that a step must bring, as a share of the step:
	// doubling the limit must yield 6%. Lower gains a little speed on soft
	// knees, for much more memory and queueing.
	price = 0.08

	// linear is the share of a step above which the knee lies further on.
	// Lower overshoots more; higher lets noise end a climb.
	linear = 0.7

	// maxStep bounds the overshoot of a climb. A lower bound climbs more slowly.
	maxStep = 2 * math.Ln2

	// bold is the step above which a glance at its effect is enough.
	bold = 0.6

	// minStep bounds how closely a sharp peak is found. Smaller steps drown in noise.
	minStep = 0.06

	// upset is the slowdown at home that is taken for a change in the world.
	// Lower reacts to hiccups; higher lets neighbours build a longer queue.
	upset = 0.4

	// trialCost is the share of throughput that lost trials may cost in each
	// direction. More notices new capacity sooner.
	trialCost = 0.01
)

type knee struct {
	home   int     // the best limit known
	at     sample  // what home gives
	usual  sample  // what home gave before anything else slowed it
	floor  sample  // the quickest that tasks have been, and at what limit
	clock  float64 // round trips since the world last changed
	harmed bool    // a modest rise has lowered the rate, so this is no plateau
	noise  noise

	up, down, far schedule
	trial         trial // the zero trial while at home

	done int64 // successes when the round began

	stall   stall
	crowd   crowd
	refusal refusal
}

// A schedule says when the next trial in one direction is due, and how large.
type schedule struct{ step, wait, due float64 }

func (k *knee) Decide(o Observation) (Decision, bool) {
	d, ok := k.decide(o)
	if ok {
		k.done = o.Done
	}
	return d, ok
}

// counted is the round's successes over its length.
func (k *knee) counted(o Observation) float64 { return float64(o.Done-k.done) / o.Elapsed.Seconds() }

func (k *knee) decide(o Observation) (Decision, bool) {
	if o.Limit == 0 {
		k.restart(clamp(firstLimit, o.Min, o.Max))
		if o.CPU > 0 { // the work has begun on one core, and only computes
			k.home = clamp(int(math.Ceil(o.Cores)), o.Min, o.Max)
			k.up, k.down.due = schedule{step: minStep, wait: 4, due: 4}, 8
		}
		return k.stay("starting")
	}
	if o.Refused > 0 {
		return k.refused(o)
	}
	if k.refusal.pace > 0 {
		return k.paced(o)
	}
	if d, ok := k.escape(o); ok {
		return d, true
	}
	m := measure(o)
	if k.crowd.left > 0 {
		return k.share(o, m)
	}
	if k.trial.limit != 0 {
		return k.judge(o, m)
	}
	return k.rest(o, m)
}

// restart forgets what was learnt, and climbs again from home.
func (k *knee) restart(home int) {
	k.move(home, sample{})
	k.clock, k.floor, k.harmed = 0, sample{}, false
	k.up = schedule{step: maxStep, wait: 1}
	k.down = schedule{step: maxStep / 4, wait: 2, due: 2}
	k.far = schedule{wait: 150, due: 150}
}

// move makes limit the home, where m was measured.
func (k *knee) move(limit int, m sample) {
	k.home, k.at, k.usual = limit, m, m
	k.trial = trial{}
	k.note(m)
}

// note keeps m if it shows how quick tasks are with no queue.
func (k *knee) note(m sample) {
	if k.floor.tasks < 8 && m.tasks > k.floor.tasks && m.logs < k.floor.logs+upset || k.floor.tasks == 0 || m.tasks >= 4 && m.logs < k.floor.logs-minStep {
		k.floor = m
	}
}

// queue is how much slower tasks are at home than at a lower limit, if that is known.
// By Little's law, no cut can be much larger and lose nothing.
func (k *knee) queue() (float64, bool) {
	if k.floor.tasks == 0 || k.floor.n > 0.8*k.at.n {
		return 0, false
	}
	return max(k.floor.slowdown(k.at), 0), true
}

func (k *knee) stay(reason string) (Decision, bool) {
	k.trial = trial{}
	return Decision{Limit: k.home, Reason: reason}, true
}

// rest measures home, watches it for a change, and starts trials as they fall due.
func (k *knee) rest(o Observation, m sample) (Decision, bool) {
	if m.tasks == 0 {
		return Decision{}, false
	}
	if k.at.tasks == 0 { // nothing to compare with yet: a glance will do
		if o.Elapsed < minBeat || m.tasks < m.n/4 || k.stall.blind && o.Bound && m.n < 0.6*float64(k.home) {
			return Decision{}, false
		}
		if m.failed == 1 && (o.Done > 0 || k.home >= blindLimit) {
			return k.stay("every task is failing")
		}
		k.move(k.home, m.glanced(k.counted(o)))
		if o.Bound && k.up.due <= k.clock {
			return k.try(o, trial{step: k.up.step, streak: k.up.step > bold}, "climbing")
		}
		return k.stay("holding")
	}
	if d, ok := k.upset(o, m, 0); ok {
		return d, true
	}
	if !m.settled() {
		return Decision{}, false
	}
	if !o.Bound {
		return k.stay("the limit is not holding work back")
	}
	if o.Limit < k.home { // the memory guard has stepped in
		k.move(o.Limit, m)
	}

	if m.failed == 1 {
		return k.stay("every task is failing")
	}
	k.clock += m.beats
	if faster := -k.at.slowdown(m); !k.at.glance && faster > minStep+3*k.noise.between(k.at, m) {
		k.move(k.home, m)
		return k.try(o, trial{step: min(2*faster, maxStep)}, fmt.Sprintf("tasks got %.1f× faster", math.Exp(faster)))
	}
	if k.at.load > 0.8 && m.load < 0.4 {
		k.restart(k.home)
		return k.stay("the CPU has fallen idle")
	}
	k.noise.learn(k.at, m)
	k.at = k.at.blend(m, k.patience())
	if k.usual.glance || k.usual.slowdown(k.at) < 0 {
		k.usual = k.at
	}
	if k.crowd.watch(k.at, m.beats) {
		return k.stay("latency keeps rising: there may be neighbours")
	}

	up := k.clock >= k.up.due && k.home < o.Max
	down := k.clock >= k.down.due && k.home > o.Min
	switch {
	case k.clock < k.refusal.calm:
	case down && (!up || k.down.due < k.up.due):
		step := max(k.down.step, k.resolution())
		if queue, ok := k.queue(); ok && queue < step/3 && k.down.wait < 100 {
			k.down.wait *= 3 // it would lose, unless what is known is out of date
			k.down.due = k.clock + k.down.wait
			break
		}
		return k.try(o, trial{step: -step}, "checking that the limit is needed")
	case up:
		return k.try(o, trial{step: max(k.up.step, k.resolution()), streak: k.up.step == maxStep}, "looking for spare capacity")
	}
	return k.stay("holding")
}

// upset cuts the limit if tasks have slowed by more than a step explains. The
// cut is to what Little's law says would leave no queue. It is only a trial: if
// the slowdown has nothing to do with load, it loses.
func (k *knee) upset(o Observation, m sample, explained float64) (Decision, bool) {
	slower := k.usual.slowdown(m)
	calm := m
	calm.spread = k.usual.spread // a round that spans the change is no guide to noise
	threshold := upset + explained + 3*k.noise.between(k.usual, calm)
	switch {
	case k.trial.upset > 0: // the round that raised the alarm may have seen only part of the change
		threshold = max(threshold, k.usual.slowdown(k.at)+upset)
	case k.usual.glance && !m.settled():
		threshold += 3 * upset
	}
	if slower < threshold {
		return Decision{}, false
	}
	usual := k.usual
	slower = max(slower, math.Log(m.latency/k.usual.latency))
	reason := fmt.Sprintf("tasks got %.1f× slower", math.Exp(slower))
	k.restart(clamp(int(math.Round(m.n)), o.Min, o.Limit))
	cut := min(slower, math.Log(float64(k.home)/firstLimit))
	switch {
	case k.home <= max(firstLimit, o.Min):
		return k.stay(reason)
	case m.failed == 1: // no trial can be judged
		k.home = int(float64(k.home) / math.Exp(cut))
		return k.stay(reason + ", and fail")
	}
	k.at, k.usual = m, usual
	return k.try(o, trial{step: -cut, upset: slower}, reason)
}

// patience is how long a trial may run undecided, and how long home is
// remembered. It grows while the world holds still, so that a young job moves
// quickly and an old one precisely.
func (k *knee) patience() float64 { return clamp(k.clock/8, 3, 128) }

// resolution is the smallest step whose effect can be told from noise.
func (k *knee) resolution() float64 {
	full := k.at
	full.beats, full.tasks = k.patience(), k.patience()*k.at.tasks/k.at.beats
	_, err := withLoad(full, full, 0, k.noise.between(full, full))
	return clamp(3*err, minStep, math.Ln2-0.4*k.at.load)
}
