package law

import (
	"fmt"
	"math"
)

const (
	// A change in the world moves the time of a task by leastChange, and by changeMargin standard
	// errors more. Less of either reacts to hiccups; more leaves a queue standing for longer.
	leastChange  = 0.25
	changeMargin = 3

	// earlyChange takes the place of leastChange until a round has ended. Less takes the first few
	// slow tasks for a change.
	earlyChange = 0.7
)

// hasChanged reports that tasks have got slower or faster with the limit unchanged.
func (s *search) hasChanged(o Observation) bool {
	if !s.usual.isSettled() || !s.gauge.canPeek(o) {
		return false
	}
	m, isFull := s.gauge.peek(o), s.gauge.isFull(o)
	slower, least := m.changeSince(s.usual), leastChange
	switch isWhole := isFull && !m.rough; {
	case slower < 0 && !isWhole: // the quick ones end first
		return false
	case isWhole && hasFallenIdle(s.usual, m):
		return true
	case !isFull:
		least = earlyChange
	}
	m.rough = false
	return math.Abs(slower) > least+changeMargin*rateNoiseBetween(s.usual, m)
}

func hasFallenIdle(before, after sample) bool {
	return before.trips >= trialTrips && before.load-after.load > ownBottleneck // one round's load may be a burst
}

// answerChange looks for the knee again. Every limiter on the server sees the change at
// once, so they move together without the clock.
func (s *search) answerChange(o Observation) string {
	before, m := s.usual, s.gauge.peek(o)
	slower, wasAlone := m.changeSince(before), s.neighbours.isSurelyAlone()
	s.schedule = schedule{}
	s.neighbours.doubt()
	if !o.Bound {
		s.home = min(s.home, m.inFlight)
	}
	s.holdAt(o, s.homeLimit())
	switch {
	case hasFallenIdle(before, m) && slower < leastChange:
		s.schedule.next = largestLeap
		return "the CPU has fallen idle"
	case slower < 0:
		if !wasAlone && !before.mostlyFails() { // others may be dipping
			s.dip(o, dip{together: true}, level{s.home, m}, doubling)
		}
		s.schedule.next = min(-slower, largestLeap)
		return fmt.Sprintf("tasks got %.1f× faster", math.Exp(-slower))
	}
	slower = max(slower, m.latency-before.latency)
	// By Little's law this cut would leave no queue.
	if step := min(slower, math.Log(s.home/firstLimit)); step > 0 {
		s.dip(o, dip{}, level{s.home, m}, step)
	}
	return fmt.Sprintf("tasks got %.1f× slower", math.Exp(slower))
}
