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
	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// By default a request waits for the longer of defaultWait and defaultWaitCalls
	// typical calls. Less sheds more of a burst or a cold start; more serves
	// clients that have long given up.
	defaultWait      = 5 * time.Second
	defaultWaitCalls = 8

	// RetryAfter is what a shed client is told. It is the least that HTTP can say.
	RetryAfter = time.Second
)

// ErrShed is Admit's refusal.
var ErrShed = errors.New("the server is overloaded")

// A Server admits requests through a limiter and a queue.
type Server struct {
	gate    *gate.Gate
	lobby   *gate.Lobby
	queue   queue // under the lobby's lock
	maxWait time.Duration
	shed    atomic.Int64
}

// NewServer returns a Server whose requests wait at most maxWait. With 0 that is five
// seconds, or as long as eight typical requests take if that is more. The options are
// those of [flyball.NewLimiter].
func NewServer(name string, maxWait time.Duration, opts ...flyball.Option) (*Server, error) {
	if maxWait < 0 {
		return nil, fmt.Errorf("MaxWait is %v, and must not be negative", maxWait)
	}
	var settings engine.Settings
	if err := config.Apply(&settings, config.Limiter, opts); err != nil {
		return nil, err
	}
	settings.Gate.Awaited = true
	s := &Server{gate: newGate(settings.Gate, name), maxWait: maxWait}
	s.lobby = gate.NewLobby(s.gate, &s.queue)
	return s, nil
}

// Admit waits for a slot, or returns ErrShed or ctx's error. The priority is
// low if negative, and high if positive. Call release as [flyball.Permit.Release].
func (s *Server) Admit(ctx context.Context, priority int) (release func(error), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter{answer: make(chan gate.Ticket, 1), level: 1 + max(-1, min(priority, 1))}
	s.lobby.Update(func(typical time.Duration, ended int64) { s.queue.join(w, typical, ended) })
	t := s.await(ctx, w)
	if t != (gate.Ticket{}) {
		// Handlers that only compute run one after another, so the limit would never
		// fill and the backlog would grow unseen in the scheduler. Let it join the queue.
		runtime.Gosched()
	}
	if err := ctx.Err(); err != nil {
		t.Discard()
		return nil, err
	}
	if t == (gate.Ticket{}) {
		s.shed.Add(1)
		return nil, ErrShed
	}
	return func(err error) { t.Release(gate.Classify(err)) }, nil
}

// await returns w's answer. Its wait is weighed again when it seems to be over,
// since a cold server did not know how long its calls take when w came.
func (s *Server) await(ctx context.Context, w *waiter) gate.Ticket {
	for left := cmp.Or(s.maxWait, defaultWait); len(w.answer) == 0; {
		select {
		case t := <-w.answer:
			return t
		case <-ctx.Done():
		case <-time.After(left):
		}
		s.lobby.Update(func(typical time.Duration, _ int64) {
			left = cmp.Or(s.maxWait, defaultWaitCalls*typical) - time.Since(w.since)
			if left <= 0 || ctx.Err() != nil {
				s.queue.answer(w, gate.Ticket{})
			}
		})
	}
	return <-w.answer
}

// Stats returns a snapshot, in which Refused counts the requests shed.
func (s *Server) Stats() flyball.Stats {
	stats := flyball.Stats(s.gate.Stats())
	stats.Refused = s.shed.Load()
	return stats
}
