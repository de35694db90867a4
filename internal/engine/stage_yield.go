package engine

// drain yields results until they or the consumer end. It returns the error
// that is to end the stream.
func (s *stage[T, R]) drain(yield func(R, error) bool) error {
	var zero R
	ctx := s.ctx
	for p, ok, err := s.exchange(piece[T, R]{}); ; p, ok, err = s.exchange(p) {
		switch {
		case !ok:
			return err
		case p.err == nil:
		case ctx.Err() != nil:
			return ContextError(ctx)
		case !s.KeepGoing:
			return p.err
		case !yield(zero, p.err):
			return nil
		}
		for i, out := range p.out {
			p.out[i] = zero // its neighbours keep the block alive
			if ctx.Err() != nil {
				return ContextError(ctx)
			}
			if !yield(out, nil) {
				return nil
			}
		}
		s.record(stageGap)
	}
}

// exchange gives back the piece that the consumer has finished with, and waits for the next.
func (s *stage[T, R]) exchange(old piece[T, R]) (p piece[T, R], ok bool, err error) {
	for finished := false; ; old = (piece[T, R]{}) {
		s.pool.Update(func() {
			s.release(old)
			p, ok = s.pieces[s.consumed]
			delete(s.pieces, s.consumed)
			finished = s.closed && s.consumed == s.inbox.count()
			s.starved = !ok
		})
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

// release frees the room of a piece.
func (s *stage[T, R]) release(p piece[T, R]) {
	if p.items == 0 {
		return
	}
	if p.home != nil {
		s.inbox.vacate(p.home, p.items)
	}
	s.consumed += p.items
	limit, typical := s.pool.Load()
	s.window.tune(p.items, limit*s.size, typical)
	if s.crowded && s.consumed == s.published { // what is still used is not the results'
		s.crowded = false
		s.memory.accept()
	}
}

// admit wakes the reader once that is worth its while, or the consumer's.
func (s *stage[T, R]) admit() {
	capacity := s.capacity()
	if room := capacity - (s.inbox.count() - s.consumed); s.full && room > 0 && (s.starved || room >= capacity/4) {
		s.full = false
		wake(s.room)
	}
}
