package law

import "math"

// Knee returns the default law. It seeks the smallest limit that gives nearly the
// highest rate of successful work, without slowing the other side by more than
// [Observation.MaxSlowdown]. It has one rule: try another limit, and keep the higher
// of the two only if the extra tasks bring throughput rather than a queue.
func Knee() Law { return new(refusals) }

// A search finds the knee. It is always in one of five states, and each has a file:
//
//	starting  No task has ended, so it goes by the CPU alone.
//	climb     It multiplies the limit, each round trip, while the rate keeps up.
//	holding   It measures its home limit, and starts the others as they fall due.
//	trial     It measures a limit near home, and keeps the better of the two.
//	dip       It cuts the limit for as long as latency follows, to find a standing queue.
//
// Where the process is its own bottleneck, cores.go bounds those moves, and valley.go may hold the limit up.
//
// Steps, gains and slowdowns are natural logarithms of ratios, so 0.1 is about 10%.
type search struct {
	state   state
	limit   int     // in force
	ceiling int     // the most that it may be
	home    float64 // the best limit known; small moves add up in its fraction
	usual   sample  // what home gives; empty until it has been measured

	gauge      gauge
	floor      floor
	schedule   schedule
	clock      sharedClock
	neighbours neighbours
	stall      stall
	valley     valley
	computing  bool // the tasks have been seen to wait for nothing but a core
}

// A state looks at the round so far. It returns why the round ends, or "" to let it go on.
type state interface {
	observe(*search, Observation) (reason string)
}

// doubling is the step that doubles a limit.
const doubling = math.Ln2

// measuring is the reason for a round that ends only so that another can begin.
const measuring = "measuring"

// decide is [Law.Decide], under a ceiling that is from o.Min to o.Max.
func (s *search) decide(o Observation, ceiling int) (Decision, bool) {
	s.ceiling = ceiling
	reason := s.step(o)
	if reason == "" {
		return Decision{}, false
	}
	s.computing = s.computing || s.gauge.latest.computes(o)
	s.gauge.beginRound(o)
	return Decision{Limit: s.limit, Reason: reason}, true
}

// moveTo is decide for a limit that the server's refusals have chosen.
func (s *search) moveTo(o Observation, limit, ceiling int, reason string) Decision {
	s.ceiling, s.valley.stay = ceiling, stay{}
	s.holdAt(o, limit)
	s.gauge.beginRound(o)
	return Decision{Limit: s.limit, Reason: reason}
}

// isHeldDown reports that the search would rise, if its ceiling let it.
func (s *search) isHeldDown(o Observation) bool {
	atCeiling := s.state == (holding{}) && s.limit == s.ceiling
	return atCeiling && o.Bound && !s.usual.isEmpty() && s.floor.isFree(o, s.usual)
}

func (s *search) step(o Observation) (reason string) {
	if s.state == nil {
		return s.start(o)
	}
	if s.computing && s.hasStoppedComputing(o) {
		return s.restart(o)
	}
	if reason := s.watchCollector(o); reason != "" {
		return reason
	}
	o.Min = max(o.Min, min(s.valley.stay.to, s.ceiling))
	switch {
	case s.limit > s.ceiling, s.limit < o.Min:
		s.holdAt(o, s.limit)
		return "the limit is at its bound"
	case s.isStalled(o):
		return s.escapeStall(o)
	case s.isTimeToDip(o):
		return s.dipTogether(o)
	}
	return s.state.observe(s, o)
}

// set puts a limit in force, as far as the bounds allow, and measures it afresh.
func (s *search) set(o Observation, limit int) {
	s.limit = clamp(limit, o.Min, s.ceiling)
	s.gauge.beginLimit(o, s.limit)
}

// holdAt drops what was being tried, for a limit that something else has chosen.
func (s *search) holdAt(o Observation, limit int) {
	s.set(o, limit)
	if s.state != (starting{}) {
		s.moveHome(float64(s.limit), sample{})
		s.state, s.schedule.next = holding{}, 0
	}
}

func (s *search) moveHome(limit float64, gives sample) { s.home, s.usual = limit, gives }

// goHome ends a climb, a trial or a dip.
func (s *search) goHome(o Observation) {
	s.home = clamp(s.home, float64(o.Min), float64(s.ceiling))
	if s.homeLimit() != s.limit {
		s.set(o, s.homeLimit())
	}
	s.state = holding{}
}

func (s *search) homeLimit() int { return int(math.Round(s.home)) }

// stepFrom returns the limit that lies a step from another, and at least one task from it.
func stepFrom(limit int, step float64) int {
	to := int(math.Round(float64(limit) * math.Exp(step)))
	if step > 0 {
		return max(to, limit+1)
	}
	return min(to, limit-1)
}

func clamp[T int | float64](x, lo, hi T) T { return max(lo, min(x, hi)) }
