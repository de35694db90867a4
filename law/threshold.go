package law

import "math"

// A server may have a cap on connections that a guessed pool keeps under, and passing it can end
// the job. So where the first tasks at the guess show signs of a queue, the law tries fewer before
// it tries more.
const (
	// Tasks have queued if their times grew with their number by firstQueue, and by queueMargin standard
	// errors. Less of either makes a job on a large server dip before it climbs.
	firstQueue  = 0.2
	queueMargin = 3

	// A round trip that took stragglers times as long as its latest tasks did proves nothing, as when
	// connections are slow to open. Less makes more jobs of uneven tasks wait before they climb.
	stragglers = 3.5

	// A job with under lookTrips round trips left would not earn back that wait.
	lookTrips = 16

	// lookStep is the cut that is then tried. If it loses, a leap of half its size follows.
	lookStep = 2 * stepFromGuess
)

// lookDown judges a first round trip at the guess, of which m is the sample. It returns "" if
// the climb may go on.
func (s *search) lookDown(o Observation, m sample) string {
	chance := queueMargin * o.Ended.LogSpread / math.Sqrt(float64(o.Ended.Tasks))
	isLong := !isEnding(o, lookTrips)
	switch {
	case m.isScant(), m.isBusy():
	case o.Ended.Crowding > max(firstQueue, chance) && (isLong || o.Waiting > 2*s.limit):
		s.moveHome(float64(s.limit), sample{})
		s.schedule.next = stepFromGuess
		s.dip(o, dip{}, level{s.home, m}, doubling)
		return "the first tasks queued"
	case isLong && m.trip > stragglers*max(o.Latency.Seconds(), shortestRound(o)):
		s.floor = floor{}
		s.moveHome(float64(s.limit), sample{})
		s.state, s.schedule.next = holding{}, -lookStep
		return "the first tasks may have queued"
	}
	return ""
}
