package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/law"
)

const (
	// By default a request waits for the longer of patience and patientCalls
	// typical calls. Less sheds more of a burst or a cold start; more serves
	// clients that have long given up.
	patience     = 5 * time.Second
	patientCalls = 8

	// RetryAfter is what a shed client is told. It is the least that HTTP can say.
	RetryAfter = time.Second
)

// ErrShed is Admit's refusal.
var ErrShed = errors.New("the server is overloaded")

// A Server admits requests through a limiter and a queue.
type Server struct {
	limiter
	desk    *gate.Desk
	queue   queue // under the desk's lock
	maxWait time.Duration
	shed    atomic.Int64
}

// NewServer returns a Server whose requests wait at most maxWait, if that is not 0.
func NewServer(name string, maxWait time.Duration, opts []flyball.Option) (*Server, error) {
	if maxWait < 0 {
		return nil, fmt.Errorf("MaxWait is %v, and must not be negative", maxWait)
	}
	config, _, err := gate.FromOptions(false, opts)
	if err != nil {
		return nil, err
	}
	if config.Law == nil {
		config.Law = prompt{law.Knee()}
	}
	s := &Server{limiter: newLimiter(config, name), maxWait: maxWait}
	s.desk = gate.NewDesk(s.gate, &s.queue)
	return s, nil
}

// Admit waits for a slot, or returns ErrShed or ctx's error. The priority is
// low if negative, and high if positive.
func (s *Server) Admit(ctx context.Context, priority int) (gate.Ticket, error) {
	if err := ctx.Err(); err != nil {
		return gate.Ticket{}, err
	}
	w := &waiter{answer: make(chan gate.Ticket, 1), level: 1 + max(-1, min(priority, 1))}
	s.desk.Update(func(typical time.Duration, ended int64) { s.queue.join(w, typical, ended) })
	t := s.await(ctx, w)
	if t != (gate.Ticket{}) {
		// Handlers that only compute run one after another, so the limit would never
		// fill and the backlog would grow unseen in the scheduler. Let it join the queue.
		runtime.Gosched()
	}
	if err := ctx.Err(); err != nil {
		t.Release(Cancelled)
		return gate.Ticket{}, err
	}
	if t == (gate.Ticket{}) {
		s.shed.Add(1)
		return t, ErrShed
	}
	return t, nil
}

// await returns w's answer. Its patience is weighed when it seems to have run out,
// since a cold server did not know how long its calls take when w came.
func (s *Server) await(ctx context.Context, w *waiter) gate.Ticket {
	for left := cmp.Or(s.maxWait, patience); len(w.answer) == 0; {
		select {
		case t := <-w.answer:
			return t
		case <-ctx.Done():
		case <-time.After(left):
		}
		s.desk.Update(func(typical time.Duration, _ int64) {
			if left = cmp.Or(s.maxWait, patientCalls*typical) - time.Since(w.since); left <= 0 || ctx.Err() != nil {
				s.queue.answer(w, gate.Ticket{})
			}
		})
	}
	return <-w.answer
}

// Stats returns a snapshot, in which Refused counts the requests shed.
func (s *Server) Stats() flyball.Stats {
	stats := s.stats()
	stats.Refused = s.shed.Load()
	return stats
}
