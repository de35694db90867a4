package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// A wait of shortWait or more shows in Stats, and sends the calls that it binds back from the
	// gates. For one of sharedWait or more they also leave a quota's line, so that each can check its
	// deadline. Less of either costs more CPU when thousands wait, and shuffles their order more often.
	shortWait  = 500 * time.Millisecond
	sharedWait = 10 * time.Second

	// A wait of longWait or more is logged.
	longWait = 30 * time.Second

	// A call with a deadline makes way in an outer loop only while the line would take under one
	// part in patientParts of its time. Fewer keeps other servers busier, and risks timeouts.
	patientParts = 4
)

var errPaused = errors.New("the server has asked for a pause")

// An admission takes a call past a server's holds, its quotas and its gates, in that order.
// It holds the peer's lock, except while it waits.
type admission struct {
	*peer
	call    *call
	turn    *account // whose turn it has
	isPaced bool     // it has had to wait for a quota
}

// waiting is a call at a gate.
type waiting struct {
	scope scope
	evict context.CancelFunc
	node  fifo.Node[*waiting]
}

func (p *peer) admit(c *call, backoff time.Duration) (*Attempt, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ad := admission{peer: p, call: c}
	defer ad.passTurn()
	if backoff > 0 {
		if err := ad.rest(backoff, nil); err != nil {
			return nil, err
		}
	}
	for {
		if err := ad.awaitServer(); err != nil {
			return nil, err
		}
		a := &Attempt{call: *c, peer: p, lane: p.laneOf(c.scope, time.Now())}
		err := ad.takeSlots(a)
		if err == nil && p.begin(a) {
			return a, nil
		}
		a.ticket.Discard()
		a.laneTicket.Discard()
		p.reviewHolders()
	}
}

// awaitServer waits until no hold or quota stands in the call's way.
func (ad *admission) awaitServer() error {
	ctx, s := ad.call.ctx, ad.call.scope
	for err := ctx.Err(); ; {
		now := time.Now()
		h, acct := ad.holds.over(s, now), ad.ledger.find(s)
		var wait, least time.Duration
		if acct != nil {
			wait, least = acct.Wait(now)
			ad.isPaced = ad.isPaced || wait > 0
		}
		switch {
		case err != nil:
			return err
		case h != nil && h.isHopeless:
			return fmt.Errorf("%w, and waiting does not bring it back", ErrQuota)
		case h != nil:
			err = ad.pause(h.until.Sub(now), h.cause)
		case least >= sharedWait || least > 0 && !outlasts(ctx, least):
			err = ad.pause(least, ErrQuota)
		case acct != nil && acct != ad.turn && (wait > 0 || acct.line > 0):
			err = ad.awaitTurn(acct)
		case wait > 0:
			err = ad.rest(wait, acct.news)
		default:
			return nil
		}
	}
}

// pause sits out a wait that nothing can shorten, unless the call's deadline would pass.
func (ad *admission) pause(wait time.Duration, cause error) error {
	ad.passTurn()
	ad.show(wait, cause)
	if !outlasts(ad.call.ctx, wait) {
		return fmt.Errorf("%w, with %v to wait: %w", cause, wait.Round(time.Millisecond), context.DeadlineExceeded)
	}
	return ad.rest(wait, nil)
}

// show puts a wait in Stats and the log, once for all the calls that share it.
func (p *peer) show(wait time.Duration, cause error) {
	until := time.Now().Add(wait)
	if wait < shortWait || until.Sub(p.pausedUntil) < shortWait {
		return
	}
	isNews := until.Sub(p.pausedUntil) >= longWait
	p.pausedUntil, p.pausedFor = until, cause.Error()
	if wait >= longWait && isNews {
		p.gate.Announce(fmt.Sprintf("%v; calls wait for %v", cause, wait.Round(time.Second)))
	}
}

// rest waits for a time, or until there is news.
func (ad *admission) rest(wait time.Duration, news <-chan struct{}) error {
	defer ad.stepOut(ad.call, wait)()
	select {
	case <-time.After(wait):
	case <-news:
	case <-ad.call.ctx.Done():
	}
	return ad.call.ctx.Err()
}

// awaitTurn lets calls wait for a quota in order, and only the first watch it.
func (ad *admission) awaitTurn(acct *account) error {
	ad.passTurn()
	acct.line++
	back := ad.stepOut(ad.call, 0)
	select {
	case acct.turn <- struct{}{}:
		back()
		ad.turn = acct
	case <-ad.call.ctx.Done():
		back()
		acct.line--
	}
	return ad.call.ctx.Err()
}

func (ad *admission) passTurn() {
	if ad.turn != nil {
		ad.turn.line--
		<-ad.turn.turn
		ad.turn = nil
	}
}

// stepOut releases the lock for a wait, until back is called. Meanwhile the task that made the
// call makes way for others in its own loop, unless the line is long enough to time them out.
func (p *peer) stepOut(c *call, wait time.Duration) (back func()) {
	p.resting++
	makesWay := true
	if _, ok := c.ctx.Deadline(); ok {
		interval := p.gate.Typical() / time.Duration(p.gate.Stats().Limit)
		if acct := p.ledger.find(c.scope); acct != nil {
			interval = max(interval, acct.Interval())
		}
		makesWay = outlasts(c.ctx, patientParts*(wait+time.Duration(p.resting)*interval))
	}
	p.mu.Unlock()
	resume := func() {}
	if makesWay {
		resume = gate.Away(c.ctx)
	}
	return func() {
		resume()
		p.mu.Lock()
		p.resting--
	}
}

// takeSlots waits for a slot in a's lane, if it has one, and then for one of the server's.
func (ad *admission) takeSlots(a *Attempt) (err error) {
	if a.lane == nil {
		if t, ok := ad.gate.TryAcquire(); ok {
			a.ticket, a.isPaced = t, ad.isPaced
			return nil
		}
	}
	ctx, evict := context.WithCancel(ad.call.ctx)
	defer evict()
	if a.lane != nil {
		if a.laneTicket, err = ad.acquire(ctx, evict, a.lane, false); err != nil {
			return err
		}
	}
	var lender *Attempt
	if !ad.hasCeiling { // which a loan would pass
		lender = ad.lender(a.call.scope)
		if ad.isBehindSlowCalls(a.call.scope) { // its lender may end, or there may be none yet
			defer time.AfterFunc(ad.watch.lease(), evict).Stop()
		}
	}
	if lender != nil {
		ctx = lender.ticket.Lend(ctx)
	}
	a.ticket, err = ad.acquire(ctx, evict, ad.gate, lender != nil)
	return err
}

func (ad *admission) acquire(ctx context.Context, evict context.CancelFunc, g *gate.Gate, borrows bool) (gate.Ticket, error) {
	w := &waiting{scope: ad.call.scope, evict: evict}
	w.node.Value = w
	ad.waiters.Push(&w.node)
	ad.reviewHolders()
	ad.mu.Unlock()
	t, err := g.Acquire(ctx, borrows)
	ad.mu.Lock()
	ad.waiters.Remove(&w.node)
	return t, err
}

// evict sends the calls in s back from the gates, where they would hold up the others.
func (p *peer) evict(s scope) {
	for n := p.waiters.First(); n != nil; n = n.Next() {
		if s.holds(n.Value.scope) {
			n.Value.evict()
		}
	}
}

// begin starts an attempt that has its slots, unless a hold or a quota has come in its way.
func (p *peer) begin(a *Attempt) bool {
	now := time.Now()
	if p.holds.over(a.call.scope, now) != nil {
		return false
	}
	if acct := p.ledger.find(a.call.scope); acct != nil {
		if wait, _ := acct.Wait(now); wait > 0 {
			return false
		}
		a.account, a.mark = acct, acct.Begin(now)
	}
	p.holds.probe(a.call.scope, time.Duration(p.watch.usual), now)
	p.began++
	a.number, a.began, a.node.Value = p.began, now, a
	p.watch.holders.Push(&a.node)
	p.reviewHolders()
	return true
}
