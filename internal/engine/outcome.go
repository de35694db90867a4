package engine

import (
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// report returns what the gate is to hear of a chunk that has stopped.
func (e *engine) report(c *chunk) governor.Result {
	r := e.result(c)
	switch {
	case r.Outcome == governor.Refused:
		return e.judge(c, r)
	case c.err != nil && !e.KeepGoing && e.finite:
		e.halt()
	}
	return r
}

// halt starts no further item of a loop. It needs no lock, so the others stop while the worker that
// has an error waits for that.
func (e *engine) halt() {
	e.halted.Store(true)
	e.interrupts.Add(1)
}

func (e *engine) result(c *chunk) governor.Result {
	if c.err == nil && c.reached == c.lo {
		return governor.Result{Outcome: governor.Cancelled}
	}
	r := gate.Classify(c.err)
	r.Items, r.Whole, r.Atypical = e.attempted(c)-c.lo, e.whole, c.atypical
	return r
}

// attempted is the end of the items that c ran.
func (e *engine) attempted(c *chunk) int {
	switch {
	case c.err == nil:
		return c.reached
	case e.whole:
		return c.hi
	}
	return c.reached + 1
}

func (e *engine) Done(c *chunk, r gate.Report) {
	e.running.Remove(&c.node)
	e.watchdog.sawEnd = true
	e.weigh(-c.weight)
	e.conclude(c, r)
	e.endOvertime(c, r)
	c.span, c.ctx, e.spare = span{}, nil, c
	if e.ctx.Err() != nil {
		e.interrupts.Add(1)
		if e.pool != nil {
			e.pool.Stop()
		}
	}
}

// conclude ends the items of c that it ran, and gives back the rest.
func (e *engine) conclude(c *chunk, r gate.Report) {
	rest := c.span // which keeps its refusals only if it never ran
	if c.reached > c.lo {
		e.succeeded(c, r)
		rest = span{lo: c.reached, body: c.body}
	}
	if c.err != nil {
		rest = span{lo: e.failed(c, r), body: c.body}
	}
	rest.hi = c.kept
	e.giveBack(rest)
}

// succeeded ends the items of c that did.
func (e *engine) succeeded(c *chunk, r gate.Report) {
	n := c.reached - c.lo
	if c.timed {
		r.Took = c.took
	}
	if r.Took > 0 || e.pool != nil { // a solo does not time a chunk that fails
		e.cheap = c.wasCheap(r.Took)
		e.progress = progress{age: r.Age, running: e.running.Len() + 1, roomy: r.Roomy}
		e.sizer.Observe(n, r.Took, e.progress)
	}
	if e.splits {
		e.split.succeeded(&e.sizer, c.span)
	}
	if e.whole {
		n = 1
	}
	e.blame.served(n, c.refusals > 0 && c.front == 0)
	e.supply.ended(span{lo: c.lo, hi: c.reached, body: c.body}, nil)
}

// failed ends or retries the items of c that did, and returns where the rest begin.
func (e *engine) failed(c *chunk, r gate.Report) int {
	s, err := c.span, c.err
	s.lo, s.hi = c.reached, e.attempted(c)
	if r.Result = gate.Classify(err); r.Outcome == governor.Refused {
		tried := s.hi - s.lo
		if e.whole {
			s.hi = c.kept
		}
		if err = e.retry(s, tried, r); err == nil {
			return s.hi
		}
	} else if r.Outcome == governor.Failed && r.Rise > 0 && !e.KeepGoing && e.ctx.Err() == nil {
		err = afterRise(err, r.Rise)
	}
	e.split.release(s)
	e.supply.ended(s, err)
	return s.hi
}
