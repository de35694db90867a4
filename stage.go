package flyball

import (
	"context"
	"math"
	"sync"
)

// A stage is one run of a Stream or Batch. Three parties meet in it: a goroutine
// that reads the source into the inbox, the engine's workers, and the consumer,
// who collects their pieces. Only workers hold slots, so waiting for a neighbour
// is never taken for the stage's own latency.
type stage[T, R any] struct {
	engine
	process processor[T, R]
	meter   *stageMeter // nil unless monitored

	lock     sync.Mutex // taken after the engine's, if both are
	inbox    []cell[T, R]
	read     int // items taken from the source
	consumed int // items that the consumer has finished with
	size     int // of the next task
	notifyAt int // the length of inbox that would make a task ready
	closed   bool
	full     bool // the reader is waiting for room
	starved  bool // the consumer is waiting for a piece
	window   window
	linger   linger

	pieces    map[int]piece[T, R] // by first index; if unordered, by a count of items
	published int
	room      chan struct{} // wakes the reader
	news      chan struct{} // wakes the consumer
}

// A cell holds an item on its way through.
type cell[T, R any] struct {
	in  T
	out R
	err error
}

// A processor is a body, in terms of cells.
type processor[T, R any] func(context.Context, []cell[T, R], alarm) (int, error)

// A block is the cells of one span, which later spans may divide.
type block[T, R any] struct {
	first   int
	cells   []cell[T, R]
	process processor[T, R]
}

func (b *block[T, R]) run(ctx context.Context, lo, hi int, a alarm) (int, error) {
	n, err := b.process(ctx, b.cells[lo-b.first:hi-b.first], a)
	return lo + n, err
}

// A piece is finished items, and the cells that are to be yielded for them.
type piece[T, R any] struct {
	items int
	cells []cell[T, R]
}

func (s *stage[T, R]) run(in Source[T], yield func(R, error) bool) {
	s.pieces = make(map[int]piece[T, R])
	s.room, s.news = make(chan struct{}, 1), make(chan struct{}, 1)
	s.notifyAt, s.size = 1, s.sizer.Next()
	s.hire(s.ctx)
	s.window.open(s.buffer, s.gate.Stats().Limit*s.size)
	s.meter.begin(s.gate)

	var reader sync.WaitGroup
	reader.Go(func() {
		returned := false
		defer s.catch(&returned)
		s.fill(in)
		returned = true
	})
	var err error
	func() {
		defer func() { // the consumer may panic, too
			s.cancel(nil)
			reader.Wait()
			s.wait()
			s.crew.Update(s.linger.stop)
			s.meter.end()
			_ = s.end(false) // for a panic; errors travel in cells
		}()
		err = s.drain(yield)
	}()
	if err != nil {
		var zero R
		yield(zero, err)
	}
}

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
		if err != nil && !s.keepGoing {
			break
		}
	}
	if s.ctx.Err() == nil { // or the source may have been cut short
		s.crew.Update(func() {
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
		s.crew.Update(func() {})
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

// ahead is the room that batches need to be able to fill.
func (s *stage[T, R]) ahead() int {
	if s.whole {
		return 3 * s.size
	}
	return 0
}

// ready also tells the reader when it next has to call. A worker that is about
// to end its chunk will take whatever has come by then, which is how hand-over
// batches form without any item waiting for one to fill.
func (s *stage[T, R]) ready(size int) int {
	s.lock.Lock()
	defer s.lock.Unlock()
	defer s.note()
	s.size, s.notifyAt = size, math.MaxInt
	waiting := len(s.inbox)
	if s.read-waiting >= s.cutoff {
		return 0
	}
	if s.whole {
		return s.readyBatches(size)
	}
	switch {
	case waiting > 0:
		return (waiting-1)/size + 1
	case s.running.Len() > 0 && s.grain == 0 && s.watchdog != nil: // it looks, if the worker is slow
		s.notifyAt = size
	default:
		s.notifyAt = 1
	}
	return 0
}

func (s *stage[T, R]) take(size int) span {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.closed && s.running.Len() > 0 {
		size = s.taper(size, len(s.inbox))
	}
	n, first := min(size, len(s.inbox)), s.read-len(s.inbox)
	if s.whole {
		n = s.cutBatch(n)
	}
	b := &block[T, R]{first, s.inbox[:n:n], s.process}
	s.inbox = s.inbox[n:]
	return span{lo: first, hi: first + n, body: b}
}

func (s *stage[T, R]) ended(done span, err error) {
	b, _ := done.body.(*block[T, R])
	p := piece[T, R]{done.hi - done.lo, b.cells[done.lo-b.first : done.hi-b.first]}
	if err != nil {
		clear(p.cells)
		p.cells[0].err = &ItemError{done.lo, err}
		if !s.keepGoing {
			s.cut(done.hi)
		}
	}
	if s.whole {
		p.cells = p.cells[:1]
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	key := done.lo
	if s.unordered {
		key = s.published
	}
	s.pieces[key] = p
	s.published += p.items
	if s.starved && key == s.consumed {
		wake(s.news)
	}
}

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
				return contextError(s.ctx)
			case c.err != nil && !s.keepGoing:
				return c.err
			case !yield(c.out, c.err):
				return nil
			}
		}
		s.release(p.items)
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
			return p, false, contextError(s.ctx)
		}
	}
}

// release frees the room of items that the consumer has finished with.
func (s *stage[T, R]) release(items int) {
	stats := s.gate.Stats()
	s.lock.Lock()
	defer s.lock.Unlock()
	s.consumed += items
	s.window.tune(items, stats, s.size)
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

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
