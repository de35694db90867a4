package engine

// fill reads the source for as long as the window has room.
func (s *stage[T, R]) fill(in Source[T]) {
	if s.ctx.Err() != nil {
		return
	}
	for item, err := range in(s.ctx) {
		if s.ctx.Err() != nil {
			return
		}
		if !s.push(cell[T, R]{in: item, err: err}) {
			return
		}
		if err != nil && !s.KeepGoing {
			break
		}
	}
	if s.ctx.Err() == nil { // or the source may have been cut short
		s.pool.Update(func() {
			s.lock.Lock()
			defer s.lock.Unlock()
			s.closed = true
		})
		wake(s.news)
	}
}

// push adds a cell, and waits until there is room for the next.
func (s *stage[T, R]) push(c cell[T, R]) bool {
	s.lock.Lock()
	if len(s.inbox) == cap(s.inbox) {
		s.inbox = append(make([]cell[T, R], 0, 2*len(s.inbox)+min(s.window.size, 512)), s.inbox...)
	}
	s.inbox = append(s.inbox, c)
	s.read++
	full := s.read-s.consumed >= s.window.limit(s.ahead())
	notify := full || c.err != nil || len(s.inbox) >= s.notifyAt
	s.full = full
	s.lock.Unlock()

	if notify {
		s.pool.Update(func() {})
	}
	if full {
		select {
		case <-s.room:
		case <-s.ctx.Done():
			return false
		}
	}
	return true
}
