package law

import "math"

const (
	// A trial's step is the smallest that stands stepMargin standard errors out of the noise,
	// from smallestStep to largestStep. Smaller steps find a sharp peak more closely, and teach
	// less; larger ones cost more when they lose.
	stepMargin   = 2.5
	smallestStep = 0.07
	largestStep  = 0.3

	// A rise that wins is followed by one twice as large, but in a crowd by one crowdedGrowth times
	// as large. More fills spare capacity sooner, and overfills it when all rise at once.
	crowdedGrowth = 1.3

	// trialTrips is how long a trial may run undecided. Uneven tasks and a busy CPU get up to
	// noisyTrials times as long. Longer decides better, and spends more time away from home.
	trialTrips  = 3
	noisyTrials = 3

	// A cut is never kept if it has an elasticity above dearestCut. Higher lets a floor that is too
	// low starve the job.
	dearestCut = 0.6

	// failureCost is how many successes a failure that a trial caused is worth. Less risks
	// more items to find spare capacity.
	failureCost = 5

	// A rise with an elasticity under harmful shows a server that thrashes, which is spared any look
	// past its plateau. Nearer to 0 lets noise hide a second plateau.
	harmful = -0.3
)

// A trial is the state of measuring a limit near home.
type trial struct {
	step     float64 // negative for a cut
	together bool    // with other limiters, by the clock
	price    float64 // the least that the higher limit must pay
}

func (t trial) isRise() bool { return t.step > 0 }

func trialLength(m sample) float64 { return trialTrips * min(1+m.variance+m.load, noisyTrials) }

// trialStep is the smallest step whose effect would show, from a home that gives m.
func trialStep(m sample) float64 {
	away := m
	away.trips = trialLength(m)
	away.tasks = away.trips * m.tasks / m.trips
	return clamp(stepMargin*rateNoiseBetween(m, away), smallestStep, largestStep)
}

func (s *search) try(o Observation, t trial, reason string) string {
	return s.leaveHome(o, t, stepFrom(s.homeLimit(), t.step), reason)
}

func (t trial) observe(s *search, o Observation) string {
	switch {
	case s.gauge.hasDrained(o):
		s.gauge.endDrain()
		return measuring
	case t.isRise() && t.step < farStep && s.isOverdue(o):
		return t.conclude(s, o, s.overdueSample(o))
	case !s.gauge.isFull(o):
		return ""
	}
	s.gauge.endRound(o)
	switch m := s.gauge.total; {
	case s.hasTooLittleWork(o):
		return s.awaitWork(o, t.step)
	case t.hasEnded(s, o, m):
		return t.conclude(s, o, m)
	}
	return measuring
}

func (t trial) hasEnded(s *search, o Observation, m sample) bool {
	switch {
	case t.isRise() && newFailures(s.usual, m) > 0:
		return true
	case m.rough:
		return false
	case t.together:
		return s.gauge.lasted(o) >= jointTime(s.usual)*(1+min(m.variance, 1))
	}
	return m.trips >= trialLength(m) || math.Abs(t.merit(s, o, s.compareWithHome(m))) == 1
}

// merit is how sure it is that the limit tried is better than home, from -1 to 1.
func (t trial) merit(s *search, o Observation, v comparison) float64 {
	price := max(t.price, s.floor.price(o, v.high))
	if !t.isRise() { // a cut that loses as much as it gives up has shortened no queue, whatever the floor says
		return -v.worth(&s.floor, min(price, dearestCut))
	}
	worth := v.worth(&s.floor, price)
	switch {
	case t.together, s.floor.isFree(o, v.high), v.isStraight() && s.neighbours.hasBeenAlone():
		return worth
	}
	return min(worth, 0) // what it gained may have been taken from others
}

// conclude moves home as far towards the limit tried as it is sure of it.
func (t trial) conclude(s *search, o Observation, m sample) string {
	s.floor.lower(m)
	v := s.compareWithHome(m)
	if !t.together {
		s.neighbours.noteTrial(v)
	}
	if !t.isRise() {
		s.neighbours.noteCut(v, s.floor.queue(m))
		if v.isLevel() {
			s.floor.noteCapacity(max(v.high.rate, v.low.rate))
		}
	}
	switch merit := t.merit(s, o, v); {
	case merit == 1:
		return t.won(s, o, v)
	case merit > 0:
		s.home *= math.Exp(merit * math.Copysign(v.step, t.step))
		m.trips, m.tasks = m.trips*merit, m.tasks*merit
		s.usual = s.usual.add(m, m.trips*(1-merit)/merit)
		s.schedule.way(t.isRise()).wait /= 2
	default:
		t.lost(s, v, m)
	}
	s.goHome(o)
	return v.String()
}

// won goes on the same way, with a larger step.
func (t trial) won(s *search, o Observation, v comparison) string {
	m := s.gauge.total
	s.moveHome(float64(s.limit), m)
	s.schedule.way(t.isRise()).wait = 0
	switch {
	case t.price > 0: // the next such cut is computed afresh
		s.goHome(o)
		return v.String()
	case !t.isRise():
		// A server that thrashes loses its queue faster than its load, so stop short of it.
		t.step = -clamp(s.floor.queue(m)/2, min(-t.step, largestStep)/2, min(-2*t.step, largestLeap))
	case !v.isStraight():
		s.goHome(o)
		return v.String()
	case t.together:
		t.step = min(2*t.step, largestStep)
	case s.neighbours.company == crowded:
		t.step = min(crowdedGrowth*t.step, doubling)
	default:
		return s.rise(o, 2*v.step, v.String())
	}
	return s.try(o, t, v.String())
}

// lost puts off the next trial, and tries the other way if the step was large or did harm.
func (t trial) lost(s *search, v comparison, m sample) {
	surely := 1 - m.rate/s.usual.rate - rateNoiseBetween(m, s.usual)
	loss := clamp(surely, 0, v.step) + failureCost*newFailures(v.low, v.high)
	if t.together {
		s.clock.riseLoss = (s.clock.riseLoss + loss) / 2
		return
	}
	s.schedule.way(t.isRise()).putOff(loss * (m.trips + 1))
	least := trialStep(s.usual)
	if t.isRise() {
		s.schedule.harmed = v.elasticity < harmful
	}
	mayBeQueued := s.floor.queue(s.usual) > least/2 || !s.floor.tested
	switch {
	case math.Abs(t.step)/2 > least && t.step < largestLeap:
		s.schedule.next = -t.step / 2
	case t.isRise():
		if v.elasticity < -v.noise && mayBeQueued {
			s.schedule.next = -least
		}
	case v.isStraight() && s.schedule.rise.wait == 0:
		s.schedule.next = least
	}
}

// compareWithHome takes a sample of the limit in force.
func (s *search) compareWithHome(m sample) comparison {
	step := math.Log(float64(s.limit) / float64(s.homeLimit()))
	if step < 0 {
		return compare(m, s.usual, -step)
	}
	// There may have been too little work to fill the limit.
	return compare(s.usual, m, max(math.Log(m.inFlight/s.usual.inFlight), step/2))
}

// hasTooLittleWork reports that the limit being tried is neither full nor doing harm.
func (s *search) hasTooLittleWork(o Observation) bool {
	return !o.Bound && s.gauge.total.changeSince(s.usual) < leastChange
}

// awaitWork keeps the higher of the two limits, and any rise, for when the work comes back.
func (s *search) awaitWork(o Observation, step float64) string {
	s.moveHome(max(s.home, float64(s.limit)), sample{})
	s.schedule.next = max(step, 0)
	s.goHome(o)
	return notBound
}
