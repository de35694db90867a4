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
//
// All three take the engine's lock for a run of items, and never for each.
type stage[T, R any] struct {
	engine
	process processor[T, R]
	needOf  func(T) need // nil unless items have keys or sizes
	entry   stageEntry

	inbox    inbox[T, R]
	size     int // of the next task
	consumed int // items that the consumer has finished with
	closed   bool
	full     bool // the reader is waiting for room
	starved  bool // the consumer is waiting for a piece
	crowded  bool // memory is short, and results that wait may be why
	window   window
	linger   linger

	pieces    map[int]piece[T, R] // by first index; if unordered, by a count of items
	published int
	room      chan struct{} // wakes the reader
	news      chan struct{} // wakes the consumer
}

// A piece is finished items, and what is to be yielded for them.
type piece[T, R any] struct {
	items int
	out   []R
	err   error
	home  *block[T, R] // the inbox's block that out lies in, if it does
}

func (s *stage[T, R]) run(in Source[T], yield func(R, error) bool) {
	s.pieces = make(map[int]piece[T, R])
	s.room, s.news = make(chan struct{}, 1), make(chan struct{}, 1)
	s.startPool(s.ctx, 0)
	s.size = s.sizer.Next()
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
			_ = s.end(false) // for a panic; errors travel in pieces
		}()
		err = s.drain(yield)
	}()
	if err != nil {
		var zero R
		yield(zero, err)
	}
}

// capacity is how many items the stage may now hold.
func (s *stage[T, R]) capacity() int {
	switch {
	case s.whole: // batches need room to fill beside those that run
		return s.window.limit((s.running.Len() + 3) * s.sizer.Largest())
	case s.keys != nil && !s.crowded:
		return s.window.limit(s.window.size + min(s.keys.queued, max(s.Buffer, keyedWindow)))
	}
	return s.window.limit(0)
}

// ready also tells the reader when it next has to call. A worker that is about
// to end its chunk will take whatever has come by then, which is how hand-over
// batches form without any item waiting for one to fill.
func (s *stage[T, R]) ready(size int) int {
	s.size, s.horizon = size, s.cutoff
	if s.crowded { // only what the consumer waits for may add to the results
		s.horizon = min(s.cutoff, s.consumed+1)
	}
	s.admit()
	s.note()
	for {
		ready, wanted := s.survey(s.inbox.waiting())
		if s.inbox.callAt(wanted) {
			return ready
		}
	}
}

// never is a number of items that the inbox does not reach.
const never = math.MaxInt / 2

// survey returns the tasks that are ready, and how many waiting items would change that.
func (s *stage[T, R]) survey(waiting int) (ready, wanted int) {
	switch {
	case s.inbox.taken >= s.horizon:
		return 0, never
	case s.whole:
		return s.surveyBatches(waiting)
	case waiting > 0:
		return (waiting-1)/s.size + 1, never
	case s.running.Len() > 0 && s.Grain == 0 && s.watchdog.isSet: // it looks, if the worker is slow
		return 0, s.size
	}
	return 0, 1
}

func (s *stage[T, R]) take(size int) span {
	defer s.passFaults()
	if s.closed && s.running.Len() > 0 {
		size = s.taper(size, s.inbox.waiting())
	}
	size = min(size, s.inbox.sound())
	if s.whole {
		return s.takeBatch(size)
	}
	b, lo, hi := s.inbox.take(size)
	return span{lo: lo, hi: hi, body: b}
}

// passFaults hands on the errors of the source that have come to the front.
func (s *stage[T, R]) passFaults() {
	for f, ok := s.inbox.takeFault(); ok; f, ok = s.inbox.takeFault() {
		s.publish(f.index, piece[T, R]{items: 1, err: f.err})
	}
}

func (s *stage[T, R]) ended(done span, err error) {
	b, _ := done.body.(*block[T, R])
	lo, hi := done.lo-b.first, done.hi-b.first
	p := piece[T, R]{items: hi - lo}
	if !s.whole {
		p.home = b
	}
	switch {
	case err != nil:
		clear(b.in[lo:hi])
		p.err = s.ItemError(done.lo, err)
		if !s.KeepGoing {
			s.cut(done.hi)
		}
	case s.whole:
		p.out = b.out[lo : lo+1]
	default:
		p.out = b.out[lo:hi]
	}
	s.publish(done.lo, p)
	s.crowded = s.memory.dwindling()
}

func (s *stage[T, R]) publish(first int, p piece[T, R]) {
	if s.Unordered {
		first = s.published
	}
	s.pieces[first] = p
	s.published += p.items
	if s.starved && first == s.consumed {
		wake(s.news)
	}
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A processor is a body, in terms of a run of items and their results.
type processor[T, R any] func(ctx context.Context, in []T, out []R, stop interrupt) (int, error)

// A block holds neighbouring items on their way through a stage.
type block[T, R any] struct {
	first   int
	in      []T
	out     []R
	needs   []need
	process processor[T, R]
	left    int // items that have yet to leave it
}

func (b *block[T, R]) run(ctx context.Context, lo, hi int, stop interrupt) (int, error) {
	n, err := b.process(ctx, b.in[lo-b.first:hi-b.first], b.out[lo-b.first:hi-b.first], stop)
	return lo + n, err
}

func (b *block[T, R]) need(i int) need { return b.needs[i-b.first] }
