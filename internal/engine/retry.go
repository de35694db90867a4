package engine

import (
	"fmt"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

const (
	// Refusals may be their items' own trouble while servedPerRefusal others succeed for each,
	// and no more than loneRefusals come together. Fewer of the first or more of the second
	// spares the law more bad items, and is later to tell it of a server that is full.
	servedPerRefusal = 8
	loneRefusals     = 4

	// An item that is refused stubborn times, while others succeed, shows that the trouble
	// is not the load. Fewer mistakes more bad luck for that.
	stubborn = 3
)

// blame tells an item's own trouble from the server's. The law hears only of the
// server's, since running fewer tasks does nothing for an item that is always refused.
type blame struct {
	credit int  // recent successes, less servedPerRefusal for each item that was refused
	load   bool // the latest refusals to be settled were cured by waiting
}

// served notes successes, which came on a retry if again is set.
func (b *blame) served(n int, again bool) {
	b.credit = min(b.credit+n, loneRefusals*servedPerRefusal)
	b.load = b.load || again
}

// isOwn judges an item's nth refusal.
func (b *blame) isOwn(n int) bool {
	othersSucceed := b.credit >= servedPerRefusal
	switch {
	case n == 1:
		b.credit = max(b.credit-servedPerRefusal, 0)
		return othersSucceed && !b.load
	case n >= stubborn && othersSucceed:
		b.load = false
	}
	return othersSucceed
}

// judge returns what the gate is to hear of a chunk that was refused.
func (e *engine) judge(c *chunk, r governor.Result) governor.Result {
	// A server that names a wait speaks for itself. And with few retries, an item can't
	// afford a refusal that the limit was not lowered for.
	if r.RetryAfter > 0 && c.refusals+1 < stubborn || e.Retries < stubborn {
		return r
	}
	e.pool.Update(func() {
		if e.splits && e.split.suspects(&e.sizer, c.hi-c.lo) || !e.splits && e.blame.isOwn(c.refusals+1) {
			e.pool.CountRefusal()
			r.Outcome = governor.Cancelled
		}
	})
	return r
}

// retry runs a refused span again after a backoff, of which it had tried so many
// items. It returns the span's error instead if it has had its retries.
func (e *engine) retry(s span, tried int, r gate.Report) error {
	s.refusals++
	delay, ok := r.Retry(s.refusals, e.Retries)
	switch {
	case !ok && s.refusals == 1:
		return &gate.Mark{Err: s.err} // which takes the mark off
	case !ok:
		return &gate.Mark{Err: fmt.Errorf("refused %d times: %w", s.refusals, s.err)}
	case e.splits:
		s.front = e.split.refused(&e.sizer, s, tried, r.RetryAfter > 0)
	}
	e.pool.Later(delay, func() { e.giveBack(s) })
	return nil
}

// afterRise explains an error that may be a refusal with no mark.
func afterRise(err error, inFlight int) error {
	return fmt.Errorf("%w (flyball had just raised the tasks in flight to %d; if this error means that "+
		"the other side is full, return it as flyball.Overloaded, or set flyball.WithMax)", err, inFlight)
}
