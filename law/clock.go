package law

import (
	"math"
	"time"
)

// On a shared server a rise always pays the limiter that makes it, by taking from the
// others, and a cut always loses. So limiters dip and rise at round numbers of the wall
// clock. They move together with no messages, and each measures what the move does to all.
//
// Periods are powers of two of nanoseconds, so limiters that differ on theirs still share
// the rarer one's moves.
const (
	// A joint move lasts for jointTrips round trips, and for at least shortestMove, which must be
	// well above the difference between clocks. Longer moves cost more, and bear worse clocks.
	jointTrips   = 2.5
	shortestMove = time.Duration(1 << 27) // 134 ms

	// A move can be joined for lateShare of its length. More lets a latecomer measure after the
	// others have gone home.
	lateShare = 1.0 / 3

	// periodTrips is the least round trips in the shortest period. Fewer drains a standing queue
	// sooner, and leaves no time to measure between dips. longestPeriod keeps far from overflow.
	periodTrips   = 6
	longestPeriod = 1 << 52

	// usualPeriods is the shortest periods between the dips that every limiter joins. More costs
	// a lone limiter less, and lets a queue stand for longer.
	usualPeriods = 4

	// riseOffset puts joint rises a third of a period from dips, whatever the period is.
	riseOffset = time.Duration(math.MaxInt64 / 3)

	// A joint step is leastJointStep, and unevenJointStep more for each standard deviation of the
	// tasks. Larger steps are measured better, and cost more. A limiter that has neighbours dips by at
	// least hopefulStep, to stand out from what they are doing.
	leastJointStep  = 0.08
	unevenJointStep = 0.1
	hopefulStep     = 0.3

	// Dips beyond those that everyone joins may lose dipBudget of a limiter's work. It can save
	// up what is done in savedMoves. More finds a queue sooner, and slows a short job.
	dipBudget  = 0.04
	savedMoves = 2

	// A queue that shows is worth queueLoan round trips' work beyond that, which is one deep dip if
	// tasks are slow. With less, replicas that arrive one after another pile up faster than they drain.
	queueLoan = 1.3

	// A job that sees no queue joins no dip in its last endingMoves. More spares more short jobs, and
	// leaves a hidden queue standing for longer.
	endingMoves = 8

	// youngRounds is the rounds for which a new limiter joins no dip. Fewer interrupts its climb.
	youngRounds = 4

	// A limiter that is alone, with under fewTasks in flight, dips up to usualPeriods times more
	// rarely, since one task is a large step for it. It could hide little queue anyway.
	fewTasks = 10
)

// A dipPlan says how often and how deeply to dip.
type dipPlan struct {
	periods   float64 // of the shortest kind, from one dip to the next
	leastStep float64
}

var (
	cheapPlan = dipPlan{usualPeriods, 0}
	dipPlans  = [...]dipPlan{
		doubtful: {1, doubling},
		hopeful:  {usualPeriods / 2, hopefulStep},
		assured:  {usualPeriods, hopefulStep},
	}
)

// A sharedClock says when to move together with other limiters.
type sharedClock struct {
	lastDip, lastRise time.Duration // the clock when their periods began
	paidUntil         float64       // the age, in seconds, that dips so far have used the budget of
	riseLoss          float64       // the share of throughput that joint rises have lost
}

// credit is the seconds' worth of work that may now be lost to dips.
func (c *sharedClock) credit(o Observation) float64 {
	return dipBudget * (o.Age.Seconds() - c.paidUntil)
}

// spend takes the seconds' worth of work that a dip lost. One that drains a queue loses little.
func (c *sharedClock) spend(o Observation, lost float64, m sample) {
	left := min(c.credit(o), savedMoves*jointTime(m)) - max(lost, 0)
	c.paidUntil = o.Age.Seconds() - max(left, 0)/dipBudget
}

// jointTime is the seconds for which a joint move lasts.
func jointTime(m sample) float64 {
	return max(jointTrips*m.trip*m.roundTrips(), shortestMove.Seconds())
}

// jointStep must be the same for all limiters, so it goes only by how tasks vary.
func jointStep(m sample) float64 {
	return min(leastJointStep+unevenJointStep*math.Sqrt(m.variance), largestStep)
}

func shortestPeriod(m sample) time.Duration {
	trips := powerOfTwo(min(periodTrips*m.trip*m.roundTrips()*float64(time.Second), longestPeriod))
	return max(time.Duration(trips), 2*shortestMove)
}

func powerOfTwo(atLeast float64) float64 { return math.Exp2(math.Ceil(math.Log2(max(atLeast, 1)))) }

// periodAt returns when the period began, and whether a move that began then can still be joined.
func periodAt(clock, period time.Duration, m sample) (began time.Duration, inTime bool) {
	late := clock % period
	return clock - late, late.Seconds() < lateShare*jointTime(m)/m.roundTrips()
}

func (s *search) dipPlan(o Observation) dipPlan {
	n, m := &s.neighbours, s.gauge.latest
	plan, queue := dipPlans[n.trust], s.floor.queue(m)
	isHarmless := s.homeLimit() >= s.ceiling && queue < alarm && n.company != crowded
	credit := s.clock.credit(o) + queueLoan*m.trip*min(queue/alarm, 1)
	isTooDear := jointTime(m)*(1-math.Exp(-plan.leastStep)) > credit
	if n.isSurelyAlone() || isHarmless || isTooDear {
		return cheapPlan
	}
	return plan
}

func (s *search) dipPeriod(o Observation) time.Duration {
	periods := s.dipPlan(o).periods
	if s.neighbours.isSurelyAlone() {
		periods *= min(powerOfTwo(fewTasks/s.home), usualPeriods)
	}
	return time.Duration(periods) * shortestPeriod(s.gauge.latest)
}

func (s *search) isTimeToDip(o Observation) bool {
	switch s.state.(type) {
	case starting, climb, *dip:
		return false
	}
	m := s.gauge.latest
	switch {
	case !o.Bound, s.gauge.rounds < youngRounds, s.schedule.isLeapDue():
		return false
	case isEnding(o, endingMoves*jointTime(m)/m.trip) && s.floor.isFree(o, m):
		return false
	case m.mostlyFails(), s.usual.mostlyFails(), isOwnServer(o, m), isOwnServer(o, s.usual):
		return false
	}
	began, inTime := periodAt(o.Clock, s.dipPeriod(o), m)
	return inTime && began != s.clock.lastDip
}

func (s *search) dipTogether(o Observation) string {
	s.clock.lastDip, _ = periodAt(o.Clock, s.dipPeriod(o), s.gauge.latest)
	top := s.presentHome()
	step := max(s.floor.queue(top)+jointStep(top), s.dipPlan(o).leastStep)
	everyone := s.clock.lastDip%(usualPeriods*shortestPeriod(top)) == 0
	s.dip(o, dip{together: true, everyone: everyone}, level{s.home, top}, min(step, doubling))
	return "dipping, with any neighbours, to look for a queue"
}

// presentHome is what home gives now: the usual sample, unless the latest round there disagrees.
func (s *search) presentHome() sample {
	latest := s.gauge.latest
	if !s.usual.isSettled() {
		return latest
	}
	if slower, noise := latest.slowerThan(s.usual); s.state == (holding{}) && math.Abs(slower) >= luck*noise {
		return latest
	}
	return s.usual
}

// risePeriod is longer where joint rises have been losing throughput.
func (s *search) risePeriod() time.Duration {
	period := usualPeriods * shortestPeriod(s.usual)
	share := jointTime(s.usual) / period.Seconds()
	return period * time.Duration(min(powerOfTwo(s.clock.riseLoss*share/trialCost), usualPeriods))
}

// isTimeToRise is for a limiter that has too much queue to rise alone, and not too much to rise.
func (s *search) isTimeToRise(o Observation) bool {
	m := s.usual
	switch {
	case !o.Bound, !m.isSettled(), m.mostlyFails(), s.floor.isFree(o, m), s.floor.price(o, m) >= 1:
		return false
	}
	began, inTime := periodAt(o.Clock+riseOffset, s.risePeriod(), m)
	return inTime && began != s.clock.lastRise
}

func (s *search) riseTogether(o Observation) string {
	s.clock.lastRise, _ = periodAt(o.Clock+riseOffset, s.risePeriod(), s.usual)
	return s.try(o, trial{step: jointStep(s.usual), together: true}, "rising, with any neighbours, to look for spare capacity")
}
