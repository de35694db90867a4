// Package shed admits a server's calls. It is behind service.Server.
//
// A guard lets every call in until a watch finds evidence of overload. The routes that
// are being delayed then share a limit, which a search keeps at its best. Their other
// calls wait in a queue, which sheds them if it keeps growing.
package shed

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

// By default a call waits for the longer of defaultWait and defaultWaitCalls typical
// calls. Less sheds more of a burst; more serves clients that have long given up.
const (
	defaultWait      = 5 * time.Second
	defaultWaitCalls = 8
)

// ErrShed is Admit's refusal.
var ErrShed = errors.New("the server is overloaded")

// A Server is a gate with a guard and queues before it.
type Server struct {
	gate      *gate.Gate
	lobby     *gate.Lobby
	admission admission // under the lobby's lock
	maxWait   time.Duration
	shed      atomic.Int64
}

// A Request has the fields of service.Request, which describes them.
type Request struct {
	Route      string
	Priority   int
	BeforeWait func()
}

// New returns an open Server. A maxWait of 0 gives the default.
func New(c gate.Config, maxWait time.Duration) *Server {
	g := guard{
		off:    math.IsInf(c.MaxSlowdown, 1),
		min:    max(c.Min, 1),
		max:    cmp.Or(c.Max, max(c.Min, governor.DefaultMax)),
		routes: routes{byName: map[string]*route{}, slowdown: cmp.Or(c.MaxSlowdown, defaultSlowdown)},
	}
	if _, pinned := gate.Pinned(); pinned || c.NewLaw != nil {
		g.off = true // the limit is the user's to choose
	} else {
		c.NewLaw = func() law.Law { return ahead{} }
	}
	c.Serving = true
	s := &Server{gate: gate.New(c), admission: admission{guard: g}, maxWait: maxWait}
	s.lobby = gate.NewLobby(s.gate, &s.admission)
	return s
}

// Admit waits for a slot, or returns ErrShed or ctx's error.
func (s *Server) Admit(ctx context.Context, r Request) (release func(error), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := s.join(r)
	t := s.await(ctx, c)
	if t == (gate.Ticket{}) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.shed.Add(1)
		return nil, ErrShed
	}
	// Handlers that only compute run one after another, so their backlog would grow
	// unseen in the scheduler. Let it in, so that it counts in this call's time.
	before := gate.Now()
	runtime.Gosched()
	if gate.Now()-before >= minStarved {
		s.lobby.Update(func(now, _ time.Duration) { s.admission.guard.starved(c, now) })
	}
	if err := ctx.Err(); err != nil {
		s.end(ctx, c, t, governor.Result{Outcome: governor.Cancelled})
		return nil, err
	}
	return func(err error) { s.end(ctx, c, t, gate.Classify(err)) }, nil
}

func (s *Server) join(r Request) *call {
	c := &call{answer: make(chan gate.Ticket, 1), level: 1 + max(-1, min(r.Priority, 1))}
	join := func(now, typical time.Duration) { s.admission.join(c, r.Route, now, typical) }
	s.lobby.Update(join)
	if r.BeforeWait != nil && len(c.answer) == 0 {
		// It may take long, so it runs with no place in the queue and no slot.
		var withdrawn bool
		s.lobby.Update(func(_, _ time.Duration) { withdrawn = c.withdraw() })
		if withdrawn {
			r.BeforeWait()
			s.lobby.Update(join)
		}
	}
	return c
}

// await returns c's answer. Its wait is weighed again when it seems to be over,
// since a cold server did not know how long its calls take when c came.
func (s *Server) await(ctx context.Context, c *call) gate.Ticket {
	for left := cmp.Or(s.maxWait, defaultWait); len(c.answer) == 0; {
		select {
		case t := <-c.answer:
			return t
		case <-ctx.Done():
		case <-time.After(left):
		}
		s.lobby.Update(func(now, typical time.Duration) {
			left = cmp.Or(s.maxWait, defaultWaitCalls*typical) - (now - c.came)
			if left <= 0 || ctx.Err() != nil {
				c.reply(gate.Ticket{})
			}
		})
	}
	return <-c.answer
}

// end gives back c's slot. It does nothing the second time.
func (s *Server) end(ctx context.Context, c *call, t gate.Ticket, r governor.Result) {
	if c.released.Swap(true) {
		return
	}
	t.Release(r)
	abandoned := ctx.Err() != nil
	s.lobby.Update(func(now, _ time.Duration) {
		c.failed = r.Outcome != governor.Succeeded
		c.abandoned = c.failed && abandoned
		s.admission.ended(c, now)
	})
}

// Stats returns a snapshot, in which Refused counts the requests shed. Under overload,
// Limit is that of the routes that are limited.
func (s *Server) Stats() gate.Stats {
	stats := s.gate.Stats()
	s.lobby.Update(func(now, _ time.Duration) {
		a := &s.admission
		a.guard.review(now, &a.limited)
		d := a.Shown(law.Decision{Limit: stats.Limit, Reason: stats.Reason})
		stats.Limit, stats.Reason, stats.Waiting = d.Limit, d.Reason, a.free.Len()+a.limited.Len()
	})
	stats.Refused = s.shed.Load()
	return stats
}
