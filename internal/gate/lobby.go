package gate

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

// Waiters wait in an order of their owner's choosing, and may be held to a limit of
// its own as well as the gate's. Their methods are called under the gate's lock.
type Waiters interface {
	Ready() int                        // how many want a slot now
	Grant(t Ticket, now time.Duration) // gives a slot to one of those, which leaves

	// Shown returns the decision that listeners are to hear in place of the gate's.
	Shown(law.Decision) law.Decision
}

// A Lobby serves Waiters from a gate.
type Lobby struct {
	gate    *Gate
	waiters Waiters
	claim   claim
	began   time.Duration
}

// NewLobby returns a lobby for waiters. The gate must be new.
func NewLobby(g *Gate, waiters Waiters) *Lobby {
	l := &Lobby{gate: g, waiters: waiters, began: g.now()}
	l.claim.grant = func(t Ticket) {
		waiters.Grant(t, g.last-l.began)
		g.setWant(&l.claim, waiters.Ready())
	}
	listen := g.gov.Listen
	g.gov.Listen = func(o law.Observation, d law.Decision) { listen(o, waiters.Shown(d)) }
	return l
}

// Update calls change under the lock, with the lobby's age and how long recent tasks took,
// and then grants what it may.
func (l *Lobby) Update(change func(now, typical time.Duration)) {
	g := l.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	now, waited := g.now(), g.waiting > 0
	change(now-l.began, g.gov.Typical())
	g.setWant(&l.claim, l.waiters.Ready())
	g.dispatch(now)
	if g.waiting > 0 && !waited { // the law may make room, so that nobody waits for the timer
		g.gov.Tick(now)
		g.dispatch(now)
	}
}
