package law

import (
	"fmt"
	"math"
)

const (
	// A climb's steps are from smallestLeap to largestLeap, and each is at most leapGrowth times
	// the last. Smaller ones can't be judged by one round trip; larger ones overshoot further.
	smallestLeap = 0.38
	largestLeap  = 2 * doubling
	leapGrowth   = 3

	// Past the guess, a leap goes no further than should use leapQueue of the allowed slowdown,
	// going by what the last one surely did. More climbs a soft knee sooner, and takes more from
	// a crowded server.
	leapQueue = 0.1

	// It is more than a doubling only if even the worst that the last one may have done would use
	// no more than riskedQueue. More climbs sooner, on thinner evidence.
	riskedQueue = 0.25

	// Uneven tasks seem to slow down by unevenBias times their variance when the first of them
	// are compared. Less shortens their leaps for nothing.
	unevenBias = 0.25

	// A leap has the benefit of its standard error, up to mostDoubt. Within the guess that counts
	// smallLeapDoubt times, and a busy CPU takes away busyDoubt of it. More benefit overshoots
	// small servers; less lets noise end the climb.
	mostDoubt      = 0.35
	smallLeapDoubt = 1.6
	busyDoubt      = 0.2

	// overdue is the round trips that a rise has to show its first one. Waiting longer keeps a
	// swamped server swamped; less gives up on uneven tasks. New tasks on a busy CPU get
	// warmUp times that much more, since growing the heap and connecting cost them only once.
	overdue = 2.5
	warmUp  = 3

	// The guess itself was too high if the rise from it shows an elasticity under pastTheKnee.
	// Higher dips where a small step back would do.
	pastTheKnee = 0.35

	// thrashing is how much worse than a queue an overloaded server is assumed to be, when the
	// knee is placed within a leap. More lands further past the knee of a queue; less lands
	// short of the peak of a server that thrashes.
	thrashing = 0.5

	// At full load, busyKept of the rest of that leap is kept too, since warming up has hidden some of
	// its gain. Less leaves cores idle; more holds more memory.
	busyKept = 0.7

	// refinement is the size of the cut that is tried after a climb, as a share of its last leap.
	// More finds the peak of a server that thrashes sooner, and costs more on a queue.
	refinement = 1.0 / 6
)

// A climb is the state of a large rise, which is judged by its first round trip.
type climb struct {
	step      float64
	fromGuess bool // home was reached without evidence, so it may be past the knee
}

// rise starts a climb or a trial, by the size of the step.
func (s *search) rise(o Observation, step float64, reason string) string {
	if step < smallestLeap {
		return s.try(o, trial{step: step}, reason)
	}
	return s.leap(o, climb{step: step}, reason)
}

func (s *search) leap(o Observation, c climb, reason string) string {
	limit := stepFrom(s.homeLimit(), c.step)
	if s.homeLimit() < Guess*3/4 { // see threshold.go
		limit = min(limit, Guess)
	}
	// A small remainder would cost a whole round trip, so the last leap takes it in.
	remainder := limit
	if c.fromGuess {
		remainder /= 2
	}
	if all := o.Running + o.Waiting; o.Finite && all <= limit+remainder {
		limit = max(limit, all)
	}
	reason = s.leaveHome(o, c, limit, reason)
	if s.state == (holding{}) && s.limit < s.ceiling { // the cores were too busy
		s.schedule.interrupt(c.step)
	}
	return reason
}

func (c climb) observe(s *search, o Observation) string {
	if s.isOverdue(o) {
		v := s.compareWithHome(s.overdueSample(o))
		return c.overshot(s, o, v, fmt.Sprintf("tasks were overdue with %d in flight", s.limit))
	}
	if !s.gauge.isFull(o) {
		return ""
	}
	s.gauge.endRound(o)
	if s.hasTooLittleWork(o) {
		return s.awaitWork(o, c.step)
	}
	m := s.gauge.total
	s.floor.lower(m)
	v := s.compareWithHome(m)
	switch {
	case v.elasticity+s.benefitOfDoubt(v) > straight && s.floor.isFree(o, m):
		if s.homeLimit() < Guess && s.limit >= Guess {
			if reason := s.lookDown(o, m); reason != "" {
				return reason
			}
		}
		s.moveHome(float64(s.limit), m)
		s.schedule.hasResumed = false
		return s.rise(o, c.nextStep(o, v), v.String())
	case m.rough && mayBeWarmingUp(o, v):
		return measuring
	}
	return c.overshot(s, o, v, v.String())
}

// mayBeWarmingUp reports that a poor first round trip may show only the cost of starting new tasks.
func mayBeWarmingUp(o Observation, v comparison) bool {
	mayBeConnecting := o.Limit > Guess && v.isUnexplained() // among fewer, the quick ones may just have ended first
	return mayBeConnecting || v.high.isBusy() || o.Elapsed < 2*shortestTrip
}

func (s *search) benefitOfDoubt(v comparison) float64 {
	doubt := min(v.noise, mostDoubt)
	if s.limit <= Guess {
		doubt *= smallLeapDoubt
	}
	if v.low.isScant() { // and if tasks are uneven, home's were surely the quick ones
		doubt = smallLeapDoubt*v.noise + luck*math.Sqrt(max(v.high.variance-unevenLogs, 0))
	}
	return doubt * (1 - busyDoubt*v.high.load)
}

func (c climb) nextStep(o Observation, v comparison) float64 {
	step := min(c.step, doubling)
	if v.isStraight() {
		step = min(leapGrowth*c.step, largestLeap)
	}
	if v.high.inFlight < Guess {
		return max(step, smallestLeap)
	}
	// reach is the step that would use a share of the allowance, if the last one slowed tasks by moved.
	reach := func(share, moved float64) float64 {
		added := (v.high.inFlight - v.low.inFlight) * share * allowance(o, v.high) / moved
		return math.Log1p(max(added, 0) / v.high.inFlight)
	}
	slower, noise := v.high.slowerThan(v.low)
	if slower < 0 && v.low.inFlight <= Guess { // most of home's tasks were opening connections
		return min(step, doubling)
	}
	moved := math.Abs(slower) // any later fall is no better: someone else is moving
	if surely := moved - noise - ownDelay(o, v.low) - unevenBias*v.high.asSlowdown(v.high.logVariance); surely > 0 {
		step = min(step, reach(leapQueue, surely))
	}
	step = min(step, max(doubling, reach(riskedQueue, moved+noise)))
	return max(step, smallestStep)
}

// overshot ends a climb whose last leap has passed the knee.
func (c climb) overshot(s *search, o Observation, v comparison, reason string) string {
	s.neighbours.noteTrial(v)
	if c.fromGuess && v.elasticity < pastTheKnee && !v.high.isBusy() {
		s.moveHome(s.home, sample{})
		s.dip(o, dip{}, level{float64(s.limit), v.high}, v.step+doubling)
		return reason
	}
	// On a plain queue the knee would be as far along the step as its elasticity.
	along := clamp((v.elasticity+thrashing)/(1+thrashing), 0, 1)
	along += (1 - along) * busyKept * v.high.load
	s.moveHome(float64(s.limit)*math.Exp((along-1)*v.step), sample{})
	s.schedule.rise, s.schedule.cut = turn{}, turn{}
	if v.high.isBusy() { // so small a cut would be lost in the noise
		s.schedule.interrupt(max(v.step, smallestLeap))
	} else {
		s.schedule.next = -refinement * v.step
	}
	s.goHome(o)
	return reason
}

// isOverdue reports that the first round trip of a rise should have ended by now.
func (s *search) isOverdue(o Observation) bool {
	uneven := 1 + math.Sqrt(s.gauge.spread.variance) + s.usual.rateNoise()
	allowed := overdue * s.usual.trip * uneven * (1 + warmUp*loadOf(o))
	canTell := o.Bound && !s.usual.isScant()
	return s.gauge.total.isEmpty() && canTell && o.Elapsed.Seconds() > allowed
}

// overdueSample stands in for a round trip that has not ended. Its rate is taken to be no
// worse than home's, since it is not known how nearly its tasks are done.
func (s *search) overdueSample(o Observation) sample {
	m := s.usual
	m.rough, m.inFlight, m.trip = true, float64(s.limit), o.Elapsed.Seconds()
	m.latency += math.Log(m.trip / s.usual.trip)
	return m.withRate(max(float64(o.Done-s.gauge.done)/m.trip, s.usual.rate))
}
