package service

import (
	"context"
	"math"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

const (
	// A call is overdue once it has taken overdueTimes as long as a slow one usually does, and at
	// least shortestLease. Less takes a rise of the limit for a stall; more holds quick calls up longer.
	overdueTimes  = 5
	shortestLease = 10 * time.Millisecond

	// usualMemory is the calls over which the usual time is averaged.
	usualMemory = 32

	// At most firstExcused calls are excused at once, which is the pool that a person would guess.
	// That doubles if none is answered for firstSilence, and again as the silence doubles, up to mostDoublings.
	// More, or sooner, clears more long polls, and adds to the load of a server that is swamped.
	firstExcused  = 32
	firstSilence  = time.Second
	mostDoublings = 2
)

// A watch keeps calls that wait for something else, such as long polls and calls whose handlers
// call back, from holding all of a server's slots. Once overdue they are excused: they count
// towards WithMax but not the limit, and their time teaches the law nothing.
type watch struct {
	holders    fifo.Queue[*Attempt] // that are not excused, oldest first
	excused    int
	doublings  int
	timer      *time.Timer
	isRefusing bool // the latest call was refused or timed out, so a silence is the server's own

	timed            int
	usual, deviation float64 // of a call's time
	wasPrompt        bool    // the latest call that was timed was not overdue
	promptAt         time.Time
	latest           int // the highest number of a call that has been answered
	silentFrom       time.Time
}

func (w *watch) lease() time.Duration {
	return max(shortestLease, time.Duration(overdueTimes*(w.usual+2*w.deviation)))
}

// leave notes the end of a call.
func (w *watch) leave(a *Attempt, outcome governor.Outcome, now time.Time) {
	w.holders.Remove(&a.node)
	if a.isExcused {
		w.excused--
	}
	if w.excused == 0 {
		w.doublings = 0
	}
	if outcome == governor.Cancelled {
		return
	}
	if w.isRefusing = outcome == governor.Refused; w.isRefusing {
		return
	}
	w.latest, w.silentFrom = max(w.latest, a.number), now
	took := now.Sub(a.began)
	switch isPrompt := w.timed == 0 || took <= w.lease(); {
	case isPrompt:
		w.wasPrompt, w.promptAt = true, now
	case w.wasPrompt || w.promptAt.Before(a.began):
		w.wasPrompt, took = false, w.lease()
	default:
		return // long polls that end together count as one
	}
	w.timed++
	weight := 1 / float64(min(w.timed, usualMemory))
	w.usual += weight * (float64(took) - w.usual)
	w.deviation += weight * (math.Abs(float64(took)-w.usual) - w.deviation)
}

// review excuses the calls that are overdue, and returns how soon to look again.
//
// A call that a later one has overtaken is not just in the server's queue. And if nothing is
// answered at all, the slots may be held by calls that wait for those in our own.
func (w *watch) review(now time.Time) time.Duration {
	lease := w.lease()
	for n := w.holders.First(); n != nil; n = w.holders.First() {
		a := n.Value
		if w.excused == 0 && a.began.After(w.silentFrom) {
			w.silentFrom = a.began // idle time is no silence
		}
		silence := now.Sub(w.silentFrom)
		if !w.mayExcuse(silence) {
			return max(lease, silence/4)
		}
		waited := silence
		if a.number < w.latest {
			waited = max(silence, now.Sub(a.began))
		}
		if waited < lease {
			return lease - waited
		}
		w.holders.Remove(n)
		w.excused++
		a.isExcused = true
		gate.Away(a.ticket.Lend(context.Background())) // for good
	}
	return lease
}

func (w *watch) mayExcuse(silence time.Duration) bool {
	if w.excused < firstExcused<<w.doublings {
		return true
	}
	if w.doublings == mostDoublings || w.isRefusing || silence < firstSilence<<w.doublings {
		return false
	}
	w.doublings++
	return true
}

// lender returns a call whose slot one in s may borrow, or nil. Calls that have not been seen to
// be prompt must not shut out those that have, and nor must one route of them shut out the rest.
func (p *peer) lender(s scope) *Attempt {
	var others []*Attempt
	isOneRoute := true
	for n, seen := p.watch.holders.First(), 0; n != nil && seen < firstExcused; n, seen = n.Next(), seen+1 {
		if a := n.Value; a.call.scope != s {
			others = append(others, a)
			isOneRoute = isOneRoute && a.call.scope == others[0].call.scope
		}
	}
	if len(others) == 0 || (!isOneRoute || len(others) == 1) && !p.witness.hasServed(s) {
		return nil
	}
	p.loans++
	if a := others[p.loans%len(others)]; !p.witness.hasServed(a.call.scope) {
		return a
	}
	return nil
}

// isBehindSlowCalls reports that s has been seen to be prompt, and the call at the head of the line has not.
func (p *peer) isBehindSlowCalls(s scope) bool {
	first := p.waiters.First()
	return first != nil && p.witness.hasServed(s) && !p.witness.hasServed(first.Value.scope)
}

// reviewHolders keeps the watch while calls wait for slots, and only then. It needs the lock.
func (p *peer) reviewHolders() {
	w := &p.watch
	if p.waiters.Len() == 0 || w.timed == 0 || w.holders.Len() == 0 {
		if w.timer != nil {
			w.timer.Stop()
			w.timer = nil
		}
		return
	}
	again := w.review(time.Now())
	if w.timer != nil {
		w.timer.Reset(again)
		return
	}
	w.timer = time.AfterFunc(again, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.reviewHolders()
	})
}
