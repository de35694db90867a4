package gate

import "time"

// A Line is waiters in an order of their owner's choosing. Its methods are
// called under the gate's lock.
type Line interface {
	Len() int
	Grant(Ticket) // gives a slot to one waiter, which leaves
}

// A Desk serves a Line from a gate.
type Desk struct {
	gate  *Gate
	line  Line
	claim claim
}

// NewDesk returns a desk for a line that is empty.
func NewDesk(g *Gate, l Line) *Desk {
	d := &Desk{gate: g, line: l}
	d.claim.grant = func(t Ticket) {
		l.Grant(t)
		g.setWant(&d.claim, l.Len())
	}
	return d
}

// Update calls change under the lock, with how long recent tasks took and how
// many have ended in all, and then grants what it may.
func (d *Desk) Update(change func(typical time.Duration, ended int64)) {
	g := d.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	succeeded, failed, _ := g.gov.Counts()
	change(g.gov.Typical(), succeeded+failed)
	g.setWant(&d.claim, d.line.Len())
	g.dispatch(g.now())
}
