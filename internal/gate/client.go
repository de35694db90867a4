package gate

import (
	"log"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

// Refuse is [Ticket.End] for a refusal of a task that holds no slot of g.
func (g *Gate) Refuse() (probing bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.now()
	probing = g.gov.End(now, g.gov.Borrow(now), governor.Result{Outcome: governor.Refused})
	g.dispatch(now)
	return probing
}

// Announce says why no task will start for a long while. An observer hears of it as a
// limit of 0. With no observer it is logged, or the program would seem to hang.
func (g *Gate) Announce(reason string) {
	l := g.listeners
	if l.observer == nil {
		log.Printf("flyball: %s: %s", l.name, reason)
		return
	}
	s := g.Stats()
	l.observer.Give(Event{
		Time: time.Now(), ID: l.id, Name: l.name,
		Observed: law.Observation{Limit: s.Limit, Running: s.InFlight}, Decision: law.Decision{Reason: reason},
	})
}
