package run

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

// lateStart is how long, beyond --delay, a block waits under -k for the job whose turn
// it is to start. That job may be held back until the others end, as by make -j, and
// then loses its turns. Shorter deals out of turn on a machine that is only slow.
const lateStart = 5 * time.Second

var errNoReader = errors.New("--round-robin: every job has stopped reading, and the input has not ended")

// A seat is where one job of --round-robin is dealt its blocks.
type seat struct {
	own, anyone   chan []byte
	taken, vacant chan struct{}
	take, leave   func()
}

func newSeat(anyone chan []byte) *seat {
	s := &seat{own: make(chan []byte), anyone: anyone, taken: make(chan struct{}), vacant: make(chan struct{})}
	s.take = sync.OnceFunc(func() { close(s.taken) })
	s.leave = sync.OnceFunc(func() { close(s.vacant) })
	return s
}

// next returns the job's next block, or false at the end.
func (s *seat) next(ctx context.Context) (data []byte, ok bool) {
	select {
	case data, ok = <-s.own:
	case data, ok = <-s.anyone:
	case <-ctx.Done():
	}
	return data, ok
}

// discard takes blocks as a job would, and drops them.
func (s *seat) discard() {
	s.take()
	for more := true; more; {
		_, more = s.next(context.Background())
	}
}

// offer gives data to the job at s, unless that has left or does not come within patience.
func (s *seat) offer(data []byte, patience time.Duration) bool {
	select {
	case <-s.taken:
	case <-s.vacant:
	case <-time.After(patience):
		return false
	}
	select {
	case s.own <- data:
		return true
	case <-s.vacant:
		return false
	}
}

// deal yields a task for each of the first blocks, and deals the rest among those:
// in turn with -k, and otherwise to whichever is ready.
func (p *plan) deal(blocks iter.Seq2[inputs.Block, error]) iter.Seq2[task, error] {
	return func(yield func(task, error) bool) {
		d := dealer{anyone: make(chan []byte), patience: lateStart + p.Pool.Delay + p.Pool.Rate.Interval()}
		defer close(d.anyone)
		for piece, err := range blocks {
			if err == nil && len(d.seats) < min(p.slots(), maxSlots) {
				s := newSeat(d.anyone)
				d.seats = append(d.seats, s)
				if p.keepOrder {
					d.turns = append(d.turns, s)
				}
				if !yield(task{block: &block{Block: piece, seat: s}, forms: p.parsed}, nil) {
					return
				}
				continue
			}
			if err == nil && !d.give(piece.Data) {
				err = errNoReader
			}
			if err != nil {
				yield(task{}, err)
				return
			}
		}
	}
}

type dealer struct {
	seats    []*seat
	turns    []*seat // the next first
	anyone   chan []byte
	patience time.Duration
}

// give reports false if no job is left to take data.
func (d *dealer) give(data []byte) bool {
	for len(d.turns) > 0 {
		s := d.turns[0]
		d.turns = d.turns[1:]
		if s.offer(data, d.patience) {
			d.turns = append(d.turns, s)
			return true
		}
	}
	for _, s := range d.seats {
		select {
		case d.anyone <- data:
			return true
		case <-s.vacant:
		}
	}
	return false
}
