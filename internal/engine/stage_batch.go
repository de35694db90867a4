package engine

import "time"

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

// surveyBatches counts the full batches in the inbox, or a short one that should
// wait no longer.
func (s *stage[T, R]) surveyBatches(waiting int) (ready, wanted int) {
	if waiting == 0 {
		return 0, 1
	}
	taken := s.inbox.taken
	ready, wanted = waiting/s.size, never
	if ready == 0 {
		// A full window will empty again if any earlier batch is still in it.
		stuck := s.full && s.consumed == taken
		if s.closed || stuck || s.MaxWait == 0 || taken < s.linger.due || len(s.inbox.faults) > 0 {
			ready = 1
		} else {
			wanted = s.size
		}
	}
	if s.linger.timer == nil && taken+waiting > s.linger.due && s.ctx.Err() == nil {
		s.linger.timer = time.AfterFunc(s.MaxWait, func() { s.pool.Update(s.lingered) })
	}
	if s.sizer.Climbing() {
		// The law would take the gain of larger batches for that of more in flight.
		ready = min(ready, max(0, max(2, s.Gate.Min)-s.running.Len()))
	}
	return ready, wanted
}

// lingered makes all that has been read due, since the oldest of it may be.
func (s *stage[T, R]) lingered() { s.linger = linger{due: s.inbox.count()} }

// takeBatch moves n items to a block of their own.
func (s *stage[T, R]) takeBatch(n int) span {
	batch := &block[T, R]{first: s.inbox.taken, in: make([]T, 0, n), out: make([]R, n), process: s.process}
	for len(batch.in) < n {
		b, lo, hi := s.inbox.take(n - len(batch.in))
		lo, hi = lo-b.first, hi-b.first
		batch.in = append(batch.in, b.in[lo:hi]...)
		if b.needs != nil {
			batch.needs = append(batch.needs, b.needs[lo:hi]...)
		}
		clear(b.in[lo:hi])
		s.inbox.vacate(b, hi-lo)
	}
	if s.inbox.waiting() == 0 && s.linger.timer != nil && s.linger.timer.Stop() {
		s.linger.timer = nil // the next item's wait is its own
	}
	return span{lo: batch.first, hi: batch.first + n, body: batch}
}
