package engine

import (
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// longestOvertime is how many chunks' worth a worker may run unreported. More outlasts a longer wait
// for the lock, and keeps the law in the dark for longer.
const longestOvertime = 32

// Overtime is the items that a worker runs after its chunk, one at a time, rather than wait for the lock.
//
// Where there are more workers than cores, one that is stopped while it holds the lock is not run
// again until all the others have been. Each of those would end its chunk and fall asleep.
type overtime struct {
	isAllowed bool
	done      int
	undone    *chunk // the last item, if it did not succeed
}

// overtimers are the running chunks that may have overtime.
type overtimers struct {
	loop  *loop // the supply, if its items need nothing but a slot
	count int
}

// allowOvertime gives it to no more chunks than could all turn large, since the guard does not see its items start.
func (e *engine) allowOvertime(c *chunk) {
	if o := &e.overtimers; o.loop != nil && o.count < e.pool.Bears() {
		o.count++
		c.overtime.isAllowed = true
	}
}

// Extend runs one more item in c's slot if it may, and adds that to r.
func (e *engine) Extend(c *chunk, r *governor.Result) (extended bool) {
	o := &c.overtime
	isGoingWell := r.Outcome == governor.Succeeded && o.undone == nil && !c.stop.raised() && e.ctx.Err() == nil
	if !o.isAllowed || !isGoingWell || o.done/longestOvertime >= c.hi-c.lo {
		return false
	}
	s := e.overtimers.loop.claim(1)
	if s.lo == s.hi {
		return false
	}
	defer e.catch(&extended)
	reached, err := s.body.run(c.ctx, s.lo, s.hi, c.stop)
	if reached == s.hi {
		o.done++
		r.Items++
		return true
	}
	s.err = err
	o.undone = &chunk{span: s, reached: s.lo, kept: s.hi}
	if err != nil {
		before := r.Items
		*r = e.report(o.undone)
		r.Items += before
	}
	return true
}

// endOvertime gives the items of c's overtime to the engine.
func (e *engine) endOvertime(c *chunk, r gate.Report) {
	o := c.overtime
	if !o.isAllowed {
		return
	}
	c.overtime = overtime{}
	e.overtimers.count--
	e.overtimers.loop.count(o.done)
	if o.undone != nil {
		e.conclude(o.undone, r)
	}
}
