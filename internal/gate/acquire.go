package gate

import (
	"context"
	"runtime"

	"github.com/flyball-go/flyball/internal/governor"
)

// TryAcquire takes a slot if one is free and nothing waits for it.
func (g *Gate) TryAcquire() (Ticket, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	t, ok := g.try()
	if !ok && g.waiting == 0 {
		// Turning work away is holding it back, and with no waiter there is no timer.
		g.gov.Deny(g.now())
	}
	return t, ok
}

func (g *Gate) try() (Ticket, bool) {
	if g.waiting > 0 {
		return Ticket{}, false
	}
	if g.gov.MayStartUntimed() {
		return g.issue(g.gov.StartUntimed()), true
	}
	now := g.now()
	if !g.gov.Admits(now) {
		return Ticket{}, false
	}
	t := g.issue(g.gov.Start(now))
	if g.inner && g.gov.Running() >= g.gov.Limit() {
		g.gov.Deny(now)
	}
	return t, true
}

// maxYields is how often a caller lets brief tasks run before it joins the line.
// Once all callers are in line, each slot costs a goroutine switch and the line
// never empties. More yields break that up more surely, and burn more CPU.
const maxYields = 4

// Acquire waits its turn for a slot. If nested is set it may also borrow the
// slot of the task that ctx came from.
func (g *Gate) Acquire(ctx context.Context, nested bool) (Ticket, error) {
	if err := ctx.Err(); err != nil {
		return Ticket{}, err
	}
	var lender Ticket
	if nested {
		lender = g.lenderIn(ctx)
	}
	g.mu.Lock()
	for yields := 0; !lender.valid(); yields++ {
		if t, ok := g.try(); ok {
			g.mu.Unlock()
			return t, nil
		}
		if yields == maxYields || !g.gov.Brief() || g.fake {
			break
		}
		g.mu.Unlock()
		runtime.Gosched()
		if err := ctx.Err(); err != nil {
			return Ticket{}, err
		}
		g.mu.Lock()
	}
	granted := make(chan Ticket, 1)
	c := &claim{lender: lender, grant: func(t Ticket) { granted <- t }}
	g.setWant(c, 1)
	g.dispatch(g.now())
	g.mu.Unlock()
	if len(granted) == 0 {
		defer g.makeWay(ctx)()
	}

	var t Ticket
	select {
	case t = <-granted:
		if ctx.Err() == nil {
			return t, nil
		}
	case <-ctx.Done():
		g.mu.Lock()
		if c.want == 0 {
			t = <-granted
		}
		g.setWant(c, 0)
		g.dispatch(g.now())
		g.mu.Unlock()
	}
	t.Discard() // granted as it was cancelled
	return Ticket{}, ctx.Err()
}

// Release gives the slot back. It does nothing the second time, or on a zero Ticket.
func (t Ticket) Release(r governor.Result) { t.End(r) }

// Discard is Release for a task that says nothing about the load.
func (t Ticket) Discard() { t.End(governor.Result{Outcome: governor.Cancelled}) }

// End is Release, and reports whether a refusal was the law's own doing.
func (t Ticket) End(r governor.Result) (probing bool) {
	g := t.gate
	if g == nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch s := t.slot; {
	case !t.valid():
	case r.Outcome == governor.Succeeded && !s.entangled() && g.gov.MayEndUntimed(&s.task):
		g.gov.EndUntimed()
		g.retire(s)
	default:
		now := g.now()
		probing = g.end(s, now, r)
		g.dispatch(now)
	}
	return probing
}
