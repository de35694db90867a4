package gate

import (
	"context"
	"time"
)

// patientShare is the share of the time to its deadline that a task may be expected to wait
// in line, and still make way for another. More keeps more servers busy, and risks timeouts
// that a small pool would not have had.
const patientShare = 0.25

// Away lets the task that ctx came from give up its slot while it waits for something that
// is no part of its work. It counts as running all the same, towards the maximum and the guards.
// Call back when the wait is over: the task then goes on at once, past the limit if it must.
func Away(ctx context.Context) (back func()) { return holderOf(ctx).leave() }

// makeWay is Away for a task that is about to join g's line.
//
// The task that takes its place may join the same line, so a line can grow without end. That
// is harmless unless the tasks have deadlines, and then it is kept short enough for them.
func (g *Gate) makeWay(ctx context.Context) (back func()) {
	holder := holderOf(ctx)
	if holder.gate == g {
		return func() {} // it may borrow instead
	}
	if deadline, ok := ctx.Deadline(); ok && holder.gate != nil {
		wait, known := g.expectedWait()
		if known && wait.Seconds() > patientShare*time.Until(deadline).Seconds() {
			return func() {}
		}
		if _, othersEnd := holder.gate.expectedWait(); !known && !othersEnd {
			return func() {} // a server that hangs can't yet be told from a job that has just begun
		}
	}
	return holder.leave()
}

// expectedWait is how long a newcomer would wait in line. It is known once a task has succeeded.
func (g *Gate) expectedWait() (wait time.Duration, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	succeeded, _, _ := g.gov.Counts()
	return time.Duration(g.waiting) * g.gov.Interval(), succeeded > 0
}

func (t Ticket) leave() (back func()) {
	g := t.gate
	if g == nil {
		return func() {}
	}
	t.update(func(now time.Duration) {
		for t.slot.lender != nil { // the slot is the lender's
			t = Ticket{g, t.slot.lender, t.slot.lender.use}
		}
		g.gov.Leave(now, &t.slot.task)
	})
	return func() { t.update(func(now time.Duration) { g.gov.Return(now, &t.slot.task) }) }
}

// update calls change under the lock, unless t has been released.
func (t Ticket) update(change func(now time.Duration)) {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.valid() {
		now := g.now()
		change(now)
		g.dispatch(now)
	}
}
