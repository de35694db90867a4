package engine

// drain yields results until they or the consumer end. It returns the error
// that is to end the stream.
func (s *stage[T, R]) drain(yield func(R, error) bool) error {
	for {
		p, ok, err := s.collect()
		if !ok {
			return err
		}
		for i := range p.cells {
			c := p.cells[i]
			p.cells[i] = cell[T, R]{} // its neighbours may keep the block alive
			switch {
			case s.ctx.Err() != nil:
				return ContextError(s.ctx)
			case c.err != nil && !s.KeepGoing:
				return c.err
			case !yield(c.out, c.err):
				return nil
			}
		}
		s.release(p.items)
		s.record(stageGap)
	}
}

// collect waits for the next piece.
func (s *stage[T, R]) collect() (piece[T, R], bool, error) {
	for {
		s.lock.Lock()
		p, ok := s.pieces[s.consumed]
		delete(s.pieces, s.consumed)
		finished := s.closed && s.consumed == s.read
		s.starved = !ok
		s.admit()
		s.lock.Unlock()
		if ok || finished {
			return p, ok, nil
		}
		select {
		case <-s.news:
		case <-s.ctx.Done():
			return p, false, ContextError(s.ctx)
		}
	}
}

// release frees the room of items that the consumer has finished with.
func (s *stage[T, R]) release(items int) {
	limit, typical := s.gate.Stats().Limit, s.gate.Typical()
	s.lock.Lock()
	defer s.lock.Unlock()
	s.consumed += items
	s.window.tune(items, limit*s.size, typical)
}

// admit wakes the reader once that is worth its while, or the consumer's.
func (s *stage[T, R]) admit() {
	limit := s.window.limit(s.ahead())
	if room := limit - (s.read - s.consumed); s.full && room > 0 && (s.starved || room >= limit/4) {
		s.full = false
		wake(s.room)
	}
	s.note()
}
