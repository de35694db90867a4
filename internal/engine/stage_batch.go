package engine

import (
	"slices"
	"time"
)

// linger times how long the oldest item of a Batch has waited for company.
type linger struct {
	timer *time.Timer
	due   int // items read by the time that it last fired
}

func (l *linger) stop() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

// readyBatches counts the full batches in the inbox, or a short one that should
// wait no longer. Both locks are held.
func (s *stage[T, R]) readyBatches(size int) int {
	waiting := len(s.inbox)
	if waiting == 0 {
		s.notifyAt = 1
		return 0
	}
	ready := waiting / size
	if ready == 0 {
		// A full window will empty again if any earlier batch is still in it.
		stuck := s.full && s.read-s.consumed == waiting
		if s.closed || stuck || s.MaxWait == 0 || s.read-waiting < s.linger.due {
			ready = 1
		} else {
			s.notifyAt = size
		}
	}
	if s.linger.timer == nil && s.read > s.linger.due && s.ctx.Err() == nil {
		s.linger.timer = time.AfterFunc(s.MaxWait, func() { s.pool.Update(s.lingered) })
	}
	if s.sizer.Climbing() {
		// The law would take the gain of larger batches for that of more in flight.
		ready = min(ready, max(0, max(2, s.Gate.Min)-s.running.Len()))
	}
	return ready
}

// lingered makes all that has been read due, since the oldest of it may be.
func (s *stage[T, R]) lingered() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.linger = linger{due: s.read}
}

// cutBatch shortens a batch of n so that an error of the source travels alone.
func (s *stage[T, R]) cutBatch(n int) int {
	if i := slices.IndexFunc(s.inbox[:n], func(c cell[T, R]) bool { return c.err != nil }); i >= 0 {
		n = max(i, 1)
	}
	if n == len(s.inbox) && s.linger.timer != nil && s.linger.timer.Stop() {
		s.linger.timer = nil // the next item's wait is its own
	}
	return n
}
