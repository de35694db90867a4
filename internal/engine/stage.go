package engine

import (
	"context"
	"math"
	"sync"
)

// A stage is one run of a Stream or Batch. Three parties meet in it: a goroutine
// that reads the source into the inbox (stage_read.go), the engine's workers, and the
// consumer, who collects their pieces (stage_yield.go). Only workers hold slots, so
// waiting for a neighbour is never taken for the stage's own latency.
type stage[T, R any] struct {
	engine
	process processor[T, R]
	entry   stageEntry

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
type processor[T, R any] func(context.Context, []cell[T, R], interrupt) (int, error)

// A block is the cells of one span, which later spans may divide.
type block[T, R any] struct {
	first   int
	cells   []cell[T, R]
	process processor[T, R]
}

func (b *block[T, R]) run(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
	n, err := b.process(ctx, b.cells[lo-b.first:hi-b.first], stop)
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
	s.startPool(s.ctx, 0)
	s.window.open(s.Buffer, s.gate.Stats().Limit*s.size)
	if s.meter == nil && s.gate.Recording() {
		s.meter = new(meter)
	}
	s.meter.begin(s.gate, Starved, 0)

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
			s.record(0)
			s.wait()
			s.pool.Update(s.linger.stop)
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
	case s.running.Len() > 0 && s.Grain == 0 && s.watchdog != nil: // it looks, if the worker is slow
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
		p.cells[0].err = s.ItemError(done.lo, err)
		if !s.KeepGoing {
			s.cut(done.hi)
		}
	}
	if s.whole {
		p.cells = p.cells[:1]
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	key := done.lo
	if s.Unordered {
		key = s.published
	}
	s.pieces[key] = p
	s.published += p.items
	if s.starved && key == s.consumed {
		wake(s.news)
	}
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
