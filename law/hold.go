package law

import "math"

const (
	// homeMemory is the round trips for which home is remembered. More measures it more
	// closely, and is slower to follow a drift.
	homeMemory = 24

	// Home is measured afresh once work has come back to refill times what it was. Less forgets
	// it for a ripple in the demand.
	refill = 1.5

	// farStep is the rise that looks past a plateau. Less misses a second one; more slows the
	// server more while it lasts.
	farStep = 3 * doubling
)

const (
	lookingUp   = "looking for spare capacity"
	lookingDown = "checking that the limit is needed"
	notBound    = "the limit is not holding work back"
	failing     = "most tasks are failing"
)

// holding is the state of staying at home.
type holding struct{}

func (holding) observe(s *search, o Observation) string {
	switch {
	case s.gauge.hasDrained(o):
		s.gauge.endDrain()
		return measuring
	case s.hasChanged(o):
		return s.answerChange(o)
	case s.isTimeToRise(o):
		return s.riseTogether(o)
	case !s.gauge.isFull(o):
		return ""
	}
	m := s.gauge.endRound(o)
	s.learnHome(m)
	switch {
	case !o.Bound:
		return notBound
	case s.usual.mostlyFails():
		return failing
	case !s.usual.isSettled() && !s.schedule.isLeapDue():
		return measuring
	}
	s.floor.noteRate(s.usual)
	s.schedule.pass(m.trips)
	s.neighbours.noteHome(s.usual, s.floor.isFree(o, s.usual))
	return s.tryWhatIsDue(o)
}

func (s *search) learnHome(m sample) {
	if m.inFlight > refill*s.usual.inFlight {
		s.usual = sample{}
	}
	if m.isSettled() || !s.usual.isSettled() {
		s.usual = s.usual.add(m, homeMemory)
	}
	s.floor.lower(s.usual)
}

// tryWhatIsDue starts the trial that is due at once, or else the one that the queue suggests.
func (s *search) tryWhatIsDue(o Observation) string {
	s.schedule.resume(s.mostUseful() >= 2*s.homeLimit())
	next, queue, isFree := s.schedule.next, s.floor.queue(s.usual), s.floor.isFree(o, s.usual)
	s.schedule.next = 0
	if s.isUnderKnee(o) {
		next = math.Abs(next)
	}
	switch {
	case next < 0:
		return s.try(o, trial{step: min(next, -queue/2)}, lookingDown)
	case next > 0 && isFree:
		if s.neighbours.company == crowded {
			next = min(next, largestStep)
		}
		return s.rise(o, next, lookingUp)
	case s.usual.isBusy() && isEnding(o, lookTrips): // no trial could now be earned back
		return "holding"
	case s.schedule.cut.isDue() && s.surplus(o) > 0:
		return s.try(o, trial{step: -min(s.surplus(o), doubling), price: sparePrice}, lookingDown)
	case s.schedule.cut.isDue() && s.mayCut(o):
		return s.try(o, trial{step: -max(trialStep(s.usual), queue/2)}, lookingDown)
	case !s.schedule.rise.isDue(), !isFree, s.limit >= s.mostUseful():
		return "holding"
	case s.schedule.isFarLookDue() && s.mayLookFar(o):
		s.schedule.lookedFar = s.schedule.calm
		return s.try(o, trial{step: farStep}, "looking past the plateau")
	}
	return s.try(o, trial{step: trialStep(s.usual)}, lookingUp)
}

// isEnding reports that the job has fewer than so many round trips left.
func isEnding(o Observation, trips float64) bool {
	return o.Finite && float64(o.Waiting) < trips*float64(o.Limit)
}

// isUnderKnee reports that tasks are as quick as they were under a far lower limit. Until a rise
// has lost, their wait for a core does not count.
func (s *search) isUnderKnee(o Observation) bool {
	allowed := shortQueue
	if s.schedule.rise.wait == 0 {
		allowed += runQueue(o, s.usual)
	}
	return s.floor.queue(s.usual) < allowed && s.home > max(fewTasks, s.floor.lowest.inFlight*math.Exp(smallestLeap))
}

// mayCut reports that a cut might cost nothing. In a crowd it always loses, to the others.
func (s *search) mayCut(o Observation) bool {
	if s.outnumbersCores(o) {
		return true
	}
	m := s.usual
	isOwnQueue := s.neighbours.company != crowded || isOwnServer(o, m)
	return isOwnQueue && s.floor.queue(m) > keptQueue(s.home, m.spread)+runQueue(o, m)
}

func (s *search) mayLookFar(o Observation) bool {
	return allowance(o, s.usual) >= farStep && !s.usual.isBusy()
}

// leaveHome enters a state at another limit, unless the bounds leave none.
func (s *search) leaveHome(o Observation, next state, limit int, reason string) string {
	limit = min(limit, max(s.mostUseful(), s.homeLimit()))
	s.schedule.next, s.schedule.way(limit > s.homeLimit()).rested = 0, 0
	if clamp(limit, o.Min, s.ceiling) == s.homeLimit() {
		s.goHome(o)
		return reason
	}
	s.set(o, limit)
	s.state = next
	return reason
}
