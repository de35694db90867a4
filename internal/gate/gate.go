// Package gate puts a governor to work on real goroutines: it adds the lock,
// the clock and the line of waiters. Every limiter, loop, group and stream
// admits its tasks through a Gate.
package gate

import (
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
)

// A Gate hands out slots in turn. It has no goroutine, and a timer only while
// something waits.
type Gate struct {
	mu      sync.Mutex
	gov     *governor.Governor
	claims  fifo.Queue[*claim] // in the order of their turns
	waiting int                // slots that they want in all
	lenders fifo.Queue[*slot]  // slots that a claim could borrow now
	free    *slot
	call    *site.Call // the law, if the gate is one call's own
	inner   bool       // see Config
	pinned  bool       // by FLYBALL_LIMIT

	listeners *listeners

	clock
	timer  *time.Timer
	wakeAt time.Duration

	isTimerLate bool // its first setting is left to armLate
	isArming    bool // which has been started
}

// A claim is one call's want of slots. It gets one a turn.
type claim struct {
	node, heir fifo.Node[*claim] // in the gate's line, and in its lender's
	lender     Ticket
	want       int
	grant      func(Ticket) // called under the lock; it must set want anew
}

// A slot is the record of a running task. Slots are reused, so that admission
// does not allocate.
type slot struct {
	task governor.Task
	use  uint64 // counts releases, which voids old tickets
	next *slot  // in the free list

	lender, borrower *slot
	heirs            fifo.Queue[*claim] // claims that may borrow it
	node             fifo.Node[*slot]
	lent             bool
}

// A Ticket is the right to a slot.
type Ticket struct {
	gate *Gate
	slot *slot
	use  uint64
}

func (t Ticket) valid() bool { return t.slot != nil && t.slot.use == t.use }

// Stats has the fields of flyball.Stats, which describes them.
type Stats struct {
	Name                       string
	Limit, InFlight, Waiting   int
	Pace                       float64
	Reason                     string
	Pinned                     bool
	Paused                     time.Duration
	Succeeded, Failed, Refused int64
}

// Stats returns a snapshot.
func (g *Gate) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := Stats{
		Name: g.listeners.name, Limit: g.gov.Limit(), InFlight: g.gov.Running(), Waiting: g.waiting,
		Pace: g.gov.Pace(), Reason: g.gov.Reason(), Pinned: g.pinned,
	}
	s.Succeeded, s.Failed, s.Refused = g.gov.Counts()
	return s
}

// Typical is how long recent tasks took.
func (g *Gate) Typical() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.gov.Typical()
}

// HasRate reports whether the user has bounded the starts, so that each item must be one.
func (g *Gate) HasRate() bool { return g.gov.Rate.N > 0 }

// setWant keeps c in line for as long as it wants slots.
func (g *Gate) setWant(c *claim, want int) {
	g.waiting += want - c.want
	c.want = want
	switch {
	case want > 0 && !c.node.Queued():
		c.node.Value, c.heir.Value = c, c
		g.claims.Push(&c.node)
		if c.lender.valid() {
			c.lender.slot.heirs.Push(&c.heir)
			g.offer(c.lender.slot)
		}
	case want == 0 && c.node.Queued():
		g.claims.Remove(&c.node)
		if c.heir.Queued() {
			c.lender.slot.heirs.Remove(&c.heir)
			g.offer(c.lender.slot)
		}
	}
}

// dispatch grants all the slots that it may, and sets the timer for the rest.
func (g *Gate) dispatch(now time.Duration) {
	for c, t := g.next(now); c != nil; c, t = g.next(now) {
		g.setWant(c, 0) // its next turn is at the back
		c.grant(t)
	}
	g.gov.Hold(now, g.waiting)
	g.setTimer(now)
}

// next finds a slot for the claim whose turn it is, or returns nil.
func (g *Gate) next(now time.Duration) (*claim, Ticket) {
	if g.lenders.Len() > 0 && g.gov.Lends(now) {
		lender := g.lenders.First().Value
		return lender.heirs.First().Value, g.lend(lender, now)
	}
	if g.waiting > 0 && g.gov.Admits(now) {
		return g.claims.First().Value, g.issue(g.gov.Start(now))
	}
	return nil, Ticket{}
}

func (g *Gate) issue(task governor.Task) Ticket {
	s := g.free
	if s == nil {
		s = new(slot)
		s.node.Value = s
	}
	g.free = s.next
	s.task = task
	return Ticket{g, s, s.use}
}

// end gives back a slot, and reports whether a refusal was the law's own doing.
func (g *Gate) end(s *slot, now time.Duration, r governor.Result) (probing bool) {
	if s.entangled() {
		if s.lent && r.Outcome != governor.Refused {
			r.Outcome = governor.Cancelled // its time was its children's, and they are measured
		}
		g.settle(s, now)
	}
	g.retire(s)
	return g.gov.End(now, s.task, r)
}

func (g *Gate) retire(s *slot) {
	s.use++
	s.next, g.free = g.free, s
}

func (g *Gate) setTimer(now time.Duration) {
	if g.waiting == 0 {
		if g.timer != nil {
			g.timer.Stop()
			g.timer = nil // not kept: the next waiter may be in another synctest bubble
		}
		return
	}
	switch wake := g.gov.Wake(now); {
	case g.isTimerLate:
		if !g.isArming {
			g.isArming = true
			go g.armLate()
		}
	case g.timer == nil:
		g.timer, g.wakeAt = time.AfterFunc(wake-now, g.tick), wake
	case wake < g.wakeAt:
		g.timer.Reset(wake - now)
		g.wakeAt = wake
	}
}

// armLate sets the timer once a core has nothing else to do, or the scheduler's time slice ends. Brief work
// that fills the cores is often over by then, and a timer would have woken one more thread.
func (g *Gate) armLate() {
	runtime.Gosched()
	Spin(&g.mu)
	defer g.mu.Unlock()
	g.isTimerLate = false
	g.setTimer(g.now())
}

// fired is the time to wake of a timer that has yet to be set again.
const fired = math.MaxInt64

func (g *Gate) tick() {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.now()
	if g.timer == nil || now < g.wakeAt {
		return // stopped or replaced after it fired
	}
	g.wakeAt = fired
	g.gov.Tick(now)
	g.dispatch(now)
}
