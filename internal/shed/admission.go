package shed

import (
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/law"
)

// An admission is the waiters of a server's gate. Calls on limited routes wait for the
// guard as well as the gate, so they have a queue apart. It is under the gate's lock.
type admission struct {
	guard         guard
	free, limited queue
}

func (a *admission) join(c *call, route string, now, typical time.Duration) {
	g := &a.guard
	g.review(now, &a.limited)
	c.route = g.routes.get(route, now)
	if c.route.limited {
		if g.evidence != nil {
			a.limited.excuse(now)
		}
		a.limited.join(c, now, g.typical())
	} else {
		a.free.join(c, now, typical)
	}
}

func (a *admission) ended(c *call, now time.Duration) {
	a.guard.ended(c, now)
	a.limited.trim(now)
}

// Ready is part of [gate.Waiters].
func (a *admission) Ready() int { return a.free.Len() + min(a.limited.Len(), a.guard.room()) }

// Grant is part of [gate.Waiters].
func (a *admission) Grant(t gate.Ticket, now time.Duration) {
	c := a.free.next(now)
	if other := a.limited.next(now); other != nil && a.guard.room() > 0 && (c == nil || other.level >= c.level) {
		c = other
	}
	a.guard.started(c, now)
	c.reply(t)
}

// Shown is part of [gate.Waiters].
func (a *admission) Shown(d law.Decision) law.Decision {
	switch g := &a.guard; {
	case d.Reason != openReason: // memory, or the user's own law
	case g.search != nil:
		d.Limit, d.Reason = min(g.search.round.limit, g.max), g.reason
	case g.reason != "":
		d.Reason += ": " + g.reason
	}
	return d
}

const (
	openReason = "the server is open"

	// An open gate's limit is at least minAhead, and is renewed every aheadGap.
	// The gate sets memory aside for its limit, which is why that is not simply the most.
	minAhead = 8
	aheadGap = 100 * time.Millisecond
)

// ahead is the law of a server's gate. It keeps the limit ahead of the load, so that only
// WithMax and memory hold calls back there.
type ahead struct{}

func (ahead) Decide(o law.Observation) (law.Decision, bool) {
	if o.Limit == 0 { // the first limit is trusted to fit in memory until a call has ended
		return law.Decision{Limit: o.Max, Reason: openReason}, true
	}
	load := o.Running + o.Waiting
	d := law.Decision{Limit: max(2*load, minAhead), Reason: openReason}
	return d, o.Elapsed >= aheadGap || load > o.Limit && o.Limit < o.Max
}
