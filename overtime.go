package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// maxOvertime bounds the items that a worker runs unreported. More rides out a
// longer stall, and is later to obey a lower limit.
const maxOvertime = 8

// overtime is single items that a loop's worker runs after its chunk, when the
// gate's lock is taken.
//
// The collector may stop the lock's holder for a millisecond. Hundreds of workers
// that waited for it would all go to the back of the run queue, and short tasks
// would lose half their throughput.
type overtime struct {
	done int  // items that succeeded
	item span // one that has not, if it is not empty
}

func (e *engine) Extend(c *chunk) bool {
	o := &c.overtime
	if e.source == nil || c.hi-c.lo > 1 || o.done == maxOvertime || o.item.lo < o.item.hi || c.reached < c.hi || c.alarm.rung() || e.ctx.Err() != nil {
		return false
	}
	i, ok := e.source.grab()
	if ok {
		o.item = span{lo: i, hi: i + 1, body: c.body}
	}
	return ok
}

func (c *chunk) workOvertime(ctx context.Context) governor.Result {
	item := &c.overtime.item
	if item.lo, item.err = c.body.run(ctx, item.lo, item.hi, c.alarm); item.lo == item.hi {
		c.overtime.done++
	}
	r := gate.Classify(item.err)
	if r.Items = c.hi - c.lo + c.overtime.done; item.err != nil {
		r.Items++
	}
	return r
}

func (e *engine) endOvertime(o overtime, r gate.Report) {
	e.source.left -= o.done
	if o.item.err != nil {
		e.settle(o.item, r)
	} else {
		e.giveBack(o.item)
	}
}

// grab takes an item without the lock. It leaves the last, so that what ready
// has promised is there for take.
func (l *loop) grab() (int, bool) {
	i := l.next.Load()
	return int(i), int(i) < l.n-1 && l.next.CompareAndSwap(i, i+1)
}
