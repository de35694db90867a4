package law

import (
	"fmt"
	"time"
)

// Tasks are stalled once none has ended for stallTrips round trips, and for at least
// shortestStall. Less of either helps tasks that have turned slow or wait for each
// other, and adds to the load of a server that is swamped.
const (
	stallTrips    = 16
	shortestStall = 100 * time.Millisecond

	// longestFirstTask is how long the first tasks may all take before the limit passes the guess.
	longestFirstTask = 5 * time.Minute
)

// stall raises the limit when no task ends, since then nothing can be measured.
type stall struct {
	quiet time.Duration // at which it last did
	done  int64         // successes by then
}

func (s *search) isStalled(o Observation) bool {
	due := max(shortestStall, stallTrips*o.Typical)
	if o.Done == s.stall.done {
		due = max(due, 2*s.stall.quiet)
	}
	if s.limit >= Guess && o.Done == 0 {
		due = max(due, longestFirstTask)
	}
	hasRoom := o.Running <= s.limit && s.limit < s.ceiling && loadOf(o) < fullLoad
	return o.Quiet >= due && o.Waiting > 0 && hasRoom
}

// escapeStall doubles the limit up to the guess. Past that, one more task tells stuck
// tasks from a stuck server.
func (s *search) escapeStall(o Observation) string {
	s.stall = stall{quiet: o.Quiet, done: o.Done}
	usual := s.usual
	s.holdAt(o, max(s.limit+1, min(2*s.limit, blindLimit(o))))
	s.usual = usual // so that a slowdown is seen when tasks do end
	return fmt.Sprintf("no task has ended for %v", o.Quiet.Round(time.Millisecond))
}
