package gate

import "time"

// Waiters wait in an order of their owner's choosing. Their methods are
// called under the gate's lock.
type Waiters interface {
	Len() int
	Grant(Ticket) // gives a slot to one waiter, which leaves
}

// A Lobby serves Waiters from a gate.
type Lobby struct {
	gate    *Gate
	waiters Waiters
	claim   claim
}

// NewLobby returns a lobby for waiters, of which there must be none yet.
func NewLobby(g *Gate, waiters Waiters) *Lobby {
	l := &Lobby{gate: g, waiters: waiters}
	l.claim.grant = func(t Ticket) {
		waiters.Grant(t)
		g.setWant(&l.claim, waiters.Len())
	}
	return l
}

// Update calls change under the lock, with how long recent tasks took and how
// many have ended in all, and then grants what it may.
func (l *Lobby) Update(change func(typical time.Duration, ended int64)) {
	g := l.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	succeeded, failed, _ := g.gov.Counts()
	change(g.gov.Typical(), succeeded+failed)
	g.setWant(&l.claim, l.waiters.Len())
	g.dispatch(g.now())
}
