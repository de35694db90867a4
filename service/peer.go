package service

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

// maxLanes bounds a server's lanes. Past it, a route's refusals slow all the calls that have none.
const maxLanes = 64

// A quota's wait of up to routineWait may be one that the server gives with every refusal, even for
// too many calls at once. Less stops all calls each time that the limit is raised too far.
const routineWait = time.Second

// A peer is what a Client knows of the server behind one key.
type peer struct {
	config     gate.Config
	gate       *gate.Gate
	hasCeiling bool // the user has set one

	// These are under the Client's lock.
	key   string
	users int // calls that wait or hold a slot
	since time.Time
	node  fifo.Node[*peer]

	mu      sync.Mutex // taken before any gate's
	witness witness
	holds   holds
	ledger  ledger
	watch   watch
	lanes   map[scope]*lane
	waiters fifo.Queue[*waiting] // at a gate
	resting int                  // calls that wait elsewhere
	began   int
	loans   int

	pausedUntil                time.Time
	pausedFor                  string
	succeeded, failed, refused int64
}

// A lane is a limiter for a route or a credential that is refused while others are served.
// Its calls pass it before the server's own limiter, which is spared their refusals.
type lane struct {
	gate *gate.Gate
	used time.Time
}

func newPeer(c gate.Config, key string) *peer {
	p := &peer{config: c, gate: newGate(c, key), key: key}
	p.node.Value, p.hasCeiling = p, c.Max > 0 || p.gate.Stats().Pinned
	return p
}

// newGate adds key to the name that the user gave.
func newGate(c gate.Config, key string) *gate.Gate {
	c.Name = strings.TrimSpace(c.Name + " " + key)
	return gate.New(c)
}

// laneOf returns the gate of the lane that calls in s take, or nil.
func (p *peer) laneOf(s scope, now time.Time) *gate.Gate {
	for _, wider := range s.widening() {
		if l := p.lanes[wider]; l != nil {
			l.used = now
			return l.gate
		}
	}
	return nil
}

func (p *peer) openLane(s scope, now time.Time) {
	p.closeIdleLanes(now)
	if p.lanes == nil {
		p.lanes = map[scope]*lane{}
	}
	if len(p.lanes) < maxLanes {
		p.lanes[s] = &lane{newGate(p.config, p.key+" "+s.String()), now}
		p.evict(s)
	}
}

func (p *peer) closeIdleLanes(now time.Time) {
	maps.DeleteFunc(p.lanes, func(_ scope, l *lane) bool { return now.Sub(l.used) > idleFor })
}

// blame puts a's refusal down to a cause, and slows the calls that share it. It reports whether
// the refusal came of trying a higher limit, and whether waiting has been given up.
func (p *peer) blame(a *Attempt, r refusal, now time.Time) (probing, hopeless bool) {
	s := a.call.scope
	lane := p.laneOf(s, now)
	isCertain := r.isQuota && (r.wait > 0 || r.isSpent || a.isQuotaLow) || a.ended && r.wait > 0
	if lane == nil && !isCertain && p.witness.doubts(&a.call) {
		if r.wait > 0 && !p.witness.hasServed(s) {
			p.hold(s, r, a.began, now)
		}
		return false, false
	}
	if confined, ok := p.witness.believe(s); ok && lane == nil && !a.isQuotaLow {
		p.openLane(confined, now)
		lane = p.laneOf(s, now)
	}
	switch {
	case a.isQuotaLow: // its account answers it, and the law's guesses would only interfere
	case lane == nil:
		probing = refuse(p.gate, a.ticket, a.ended)
	default:
		probing = refuse(lane, a.laneTicket, a.ended || a.lane != lane)
	}
	if probing && (!r.isQuota || r.wait <= routineWait) {
		r.wait = 0 // the lower limit answers it; the call itself still waits
	}
	if r.wait > 0 || r.isQuota {
		hopeless = p.hold(p.witness.reach(s), r, a.began, now).isHopeless
	}
	return probing, hopeless
}

func refuse(g *gate.Gate, t gate.Ticket, holdsNoSlot bool) (probing bool) {
	if holdsNoSlot {
		return g.Refuse()
	}
	return t.End(refused)
}

func (p *peer) hold(s scope, r refusal, began, now time.Time) *hold {
	h := p.holds.place(s, r, began, now)
	if h.until.Sub(now) >= shortWait {
		p.evict(s)
	}
	if !h.isHopeless {
		p.show(h.until.Sub(now), h.cause)
	}
	return h
}

// stats returns a snapshot of the server's limiter, and of each lane's.
func (p *peer) stats() []flyball.Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	s := flyball.Stats(p.gate.Stats())
	s.Waiting = max(s.Waiting, p.waiters.Len()) + p.resting
	s.Succeeded, s.Failed, s.Refused = p.succeeded, p.failed, p.refused
	if p.pausedUntil.After(now) {
		s.Paused, s.Reason = p.pausedUntil.Sub(now), p.pausedFor
	}
	all := []flyball.Stats{s}
	p.closeIdleLanes(now)
	for _, l := range p.lanes {
		all = append(all, flyball.Stats(l.gate.Stats()))
	}
	return all
}
