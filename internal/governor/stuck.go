package governor

import "time"

// stuckAfter is how long an insistent governor lets nothing end before it
// doubles the tasks in flight. Shorter passes a barrier sooner, and takes more
// slow tasks for one.
const stuckAfter = 100 * time.Millisecond

// It also waits for stuckTrips times as long as tasks have been taking. Fewer piles more
// work on a server that has slowed down.
const stuckTrips = 8

// stuck writes off tasks that may be waiting for tasks yet to start. They no
// longer count against the limit, so the rest flow however long they last.
//
// A law may also raise the limit when nothing ends, as a guess about speed. This is
// a promise of progress, which must hold under any law, a pinned limit and the guard.
type stuck struct {
	burst  int // starts allowed past the limit
	stalls int // tasks that began under an earlier count are written off
	at     time.Duration

	passed   int // tasks that may run whatever the guard says
	passedAt time.Duration
}

func (s *stuck) check(now, progress, typical time.Duration, running int) (isStuck bool) {
	if running == 0 || now-progress < max(stuckAfter, stuckTrips*typical) || s.stalls > 0 && now-s.at < stuckAfter {
		return false
	}
	s.burst, s.at = running, now
	s.stalls++
	return true
}
