package law

import "math"

// Knee returns the default law. It seeks the smallest limit that gives nearly
// the highest rate of successful work, by one rule: try another limit, and keep
// the higher of the two only if the extra tasks pay for themselves in
// throughput. Steps grow while trials win and shrink when they lose.
func Knee() Law { return &knee{} }

// The law rests at its home limit (rest.go), leaves it for a trial (trial.go),
// compares the two (verdict.go), and plans what to try next (plan.go). Three
// things can't be settled that way: nothing ends (stall.go), the server refuses
// (refusal.go), or other limiters answer every move (crowd.go, truce.go).
//
// Steps, gains and slowdowns are natural logarithms of ratios, so 0.1 is about
// 10%. Time is counted in beats: round trips of a task.
const (
	// firstLimit is where a job starts. Higher saves a beat, and swamps a server
	// that can take only two or three calls before anything is known.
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

	// bold is the step above which a glance at its effect may be enough. Lower
	// decides sooner, and more often wrongly.
	bold = 0.6

	// minStep bounds how closely a sharp peak is found. Smaller steps drown in noise.
	minStep = 0.06

	// upset is the slowdown at home that is taken for a change in the world.
	// Lower reacts to hiccups; higher leaves a longer queue standing.
	upset = 0.4

	// trialCost is the share of throughput that lost trials may cost in each
	// direction. More notices new capacity sooner.
	trialCost = 0.01
)

type knee struct {
	home  int    // the best limit known
	at    sample // what home gives
	usual sample // what it gave before anything else slowed it
	floor sample // the quickest that tasks have been, at any limit
	noise noise

	clock         float64 // beats since the world last changed
	up, down, far schedule
	harmed        bool  // a modest rise has lowered the rate, so this is no plateau
	trial         trial // the zero trial while at home
	done          int64 // successes when the round began

	stall   stall
	refusal refusal
	crowd   crowd
	truce   truce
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

func (k *knee) decide(o Observation) (Decision, bool) {
	switch {
	case o.Limit == 0:
		return k.start(o)
	case tooFewAwaited(o):
		return wait()
	case o.Refused > 0:
		return k.refused(o)
	case k.refusal.pace > 0:
		return k.paced(o)
	}
	if d, ok := k.escape(o); ok {
		return d, true
	}
	m := measure(o)
	if k.truce.left > 0 {
		return k.share(o, m)
	}
	return k.seek(o, m)
}

// seek takes a step of the search, and lets the crowd's listener hear the round.
func (k *knee) seek(o Observation, m sample) (Decision, bool) {
	step, home, answering := k.rest, m, k.trial.upset > 0
	if k.trial.limit != 0 {
		step = k.judge
	}
	if k.trial.step > 0 {
		home = k.at
	}
	d, ok := step(o, m)
	if ok {
		k.crowd.bound(k.floor)
	}
	alarm := !answering && k.trial.upset > 0 // such a round spans the change
	if ok && !alarm && o.Bound && m.tasks > 0 && m.settled() && k.crowd.listen(m, home, answering) {
		return k.callTruce(o, m)
	}
	return d, ok
}

func (k *knee) start(o Observation) (Decision, bool) {
	k.restart(clamp(firstLimit, o.Min, o.Max))
	if o.Awaited {
		k.home = clamp(awaitedLimit, o.Min, o.Max)
	}
	if o.CPU > 0 { // the work has begun on one core, and only computes
		k.home = clamp(int(math.Ceil(o.Cores)), o.Min, o.Max)
		k.up, k.down.due = schedule{step: minStep, wait: 4, due: 4}, 8
	}
	return k.stay("starting")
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
	k.home, k.at, k.usual, k.trial = limit, m, m, trial{}
	k.lowerFloor(m)
}

// stay starts a round at home.
func (k *knee) stay(reason string) (Decision, bool) {
	k.trial = trial{}
	return Decision{Limit: k.home, Reason: reason}, true
}

// wait lets the round go on.
func wait() (Decision, bool) { return Decision{}, false }

// lowerFloor keeps m if it shows better how quick tasks are with no queue. A few
// tasks may be quick by chance, so more of them take their place.
func (k *knee) lowerFloor(m sample) {
	f := k.floor
	surer := f.tasks < 8 && m.tasks > f.tasks && m.logs < f.logs+upset/2
	if f.tasks == 0 || surer || m.tasks >= 4 && m.logs < f.logs-minStep {
		k.floor = m
	}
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

// glance is m with its rate estimated, for a round that is too short to show it.
func (k *knee) glance(o Observation, m sample) sample {
	return m.glanced(float64(o.Done-k.done) / o.Elapsed.Seconds())
}
