package gate

import (
	"context"
	"time"
)

// Lend returns a context with which one nested call at a time may borrow t's
// slot, for as long as t is held. That is why nesting cannot deadlock.
func (t Ticket) Lend(ctx context.Context) context.Context {
	if t.gate == nil {
		return ctx
	}
	return &loan{ctx, t}
}

type loan struct {
	context.Context
	ticket Ticket
}

// Value uses the gate as the key, so that a call finds the nearest loan on its own gate.
func (l *loan) Value(key any) any {
	if key == any(l.ticket.gate) || key == any(nearestLoan{}) {
		return l
	}
	return l.Context.Value(key)
}

func (g *Gate) lenderIn(ctx context.Context) Ticket {
	if l, ok := ctx.Value(g).(*loan); ok {
		return l.ticket
	}
	return Ticket{}
}

type nearestLoan struct{}

// holderOf returns the ticket of the task that ctx came from, whatever its gate.
func holderOf(ctx context.Context) Ticket {
	if l, ok := ctx.Value(nearestLoan{}).(*loan); ok {
		return l.ticket
	}
	return Ticket{}
}

// Nested reports whether ctx came from one of g's tasks.
func (g *Gate) Nested(ctx context.Context) bool { return g.lenderIn(ctx).slot != nil }

func (s *slot) entangled() bool { return s.lent || s.lender != nil || s.heirs.Len() > 0 }

// offer lists s among the lenders just while it is free to lend and wanted.
func (g *Gate) offer(s *slot) {
	switch wanted := s.borrower == nil && s.heirs.Len() > 0; {
	case wanted && !s.node.Queued():
		g.lenders.Push(&s.node)
	case !wanted && s.node.Queued():
		g.lenders.Remove(&s.node)
	}
}

func (g *Gate) lend(lender *slot, now time.Duration) Ticket {
	t := g.issue(g.gov.Borrow(now))
	t.slot.lender = lender
	lender.borrower, lender.lent = t.slot, true
	g.offer(lender)
	return t
}

// settle takes an ending slot out of its chain of loans. A borrower that
// outlives it takes its place, so the ceiling still holds.
func (g *Gate) settle(s *slot, now time.Duration) {
	for s.heirs.Len() > 0 {
		s.heirs.Remove(s.heirs.First())
	}
	g.offer(s)
	if s.borrower != nil {
		g.gov.Bequeath(now, &s.task, &s.borrower.task)
		s.borrower.lender = s.lender
	}
	if s.lender != nil {
		s.lender.borrower = s.borrower
		g.offer(s.lender)
	}
	s.lender, s.borrower, s.lent = nil, nil, false
}
