// Package engine is the machinery of loops, groups and streams. It cuts their items
// into chunks, runs the chunks on a pool of goroutines under a gate, and retries
// what is refused.
//
// Items go one way: a supply (loop.go, group.go, stage.go) gives spans, a worker
// runs them through a body, and the supply is told how each ended. Two shortcuts
// keep small work cheap, and both use that same path: a loop starts on its
// caller's goroutine (solo.go), and the quickest items are claimed in strides.
package engine

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
)

const (
	// rescueAfter is how long items may be stuck behind a slow one, give or take.
	// Go's timers are no finer than this when the program is idle.
	rescueAfter = time.Millisecond

	// Items that take under cheapItem, or about as long as a claim, are claimed
	// longStride at a time. A longer stride saves little more, and leaves more
	// items to wait for one that turns out slow.
	cheapItem  = 25 * time.Nanosecond
	longStride = 32
)

// A supply is where an engine's items come from and go to. Its methods are
// called under the engine's lock.
type supply interface {
	// ready is how many spans of that size it could give now.
	ready(size int) int
	take(size int) span
	// ended takes back items that succeeded, or that failed for good.
	ended(s span, err error)
}

// An engine runs the items of a loop, group or stream in chunks, and retries
// those that are refused. Its lock is its gate's.
type engine struct {
	call
	supply supply
	whole  bool    // a chunk is one call, so it stands or falls as one
	finite bool    // the supply has all its items from the start
	site   site.ID // 0 for a stage, which is long-lived
	sizer  sizer
	cheap  bool
	cutoff int    // no item from here on may start
	meter  *meter // nil unless monitored or recorded

	gate       *gate.Gate
	pool       *gate.Pool[*chunk]
	interrupts atomic.Uint32

	running  fifo.Queue[*chunk]
	spare    *chunk
	returned []span // to run before any new items
	backlog  int    // items in returned
	watchdog *time.Timer
}

func (e *engine) setUp(ctx context.Context, c *Settings, s supply, whole bool, most int) {
	e.begin(ctx, c)
	e.supply, e.whole, e.cutoff = s, whole, math.MaxInt
	e.sizer = newSizer(most, whole)
	if c.Grain > 0 {
		e.sizer = fixedSizer(c.Grain)
	}
}

// startPool puts the engine under its limiter, for so many tasks, or 0 if that is not known.
func (e *engine) startPool(ctx context.Context, tasks int) {
	e.gate = e.Shared
	if e.gate == nil {
		c := e.Gate
		c.Computing, c.Finite = e.cheap, e.finite
		c.Site, c.Tasks = e.site, tasks
		e.gate = gate.New(c)
	}
	if e.gate.HasRate() && !e.whole {
		e.sizer = fixedSizer(1)
	}
	e.pool = gate.NewPool(ctx, e.gate, e.ceiling(), e)
}

// wait returns when nothing is left to run, or the context and all chunks have ended.
func (e *engine) wait() {
	e.pool.Wait(e.ctx)
	e.pool.Update(func() {
		if e.watchdog != nil {
			e.watchdog.Stop()
			e.watchdog = nil
		}
	})
	e.gate.Settle(e.Shared == nil)
}

func (e *engine) Ready() int {
	size, again := e.sizer.Next(), len(e.returned)
	if !e.whole {
		again = max(again, e.backlog/size)
	}
	return again + e.supply.ready(size)
}

func (e *engine) Take() *chunk {
	size := e.sizer.Next()
	e.sizer.Issue()
	if len(e.returned) == 0 {
		return e.start(e.supply.take(size))
	}
	s := e.returned[0]
	if !e.whole && s.hi-s.lo > size {
		s.hi = s.lo + size
		e.returned[0].lo = s.hi
	} else {
		e.returned = e.returned[1:]
	}
	e.backlog -= s.hi - s.lo
	return e.start(s)
}

// taper shrinks chunks towards the end, so that the workers finish together.
func (e *engine) taper(size, rest int) int {
	if e.Grain > 0 {
		return size
	}
	return min(size, max(rest/(e.running.Len()+2), size/4, 1))
}

func (e *engine) start(s span) *chunk {
	c := e.spare
	e.spare = nil
	if c == nil {
		c = new(chunk)
	}
	c.span, c.err, c.reached, c.kept, c.ticks = s, nil, s.lo, s.hi, 0
	c.stop = interrupt{&e.interrupts, e.interrupts.Load()}
	c.claimed.Store(int64(s.lo))
	switch {
	case e.whole:
		c.stride = s.hi - s.lo
	case e.cheap:
		c.stride = longStride
	default:
		c.stride = 1
	}
	c.node.Value = c
	e.running.Push(&c.node)
	if s.hi-s.lo > 1 || e.sizer.Size() > 1 {
		e.watch()
	}
	return c
}

func (e *engine) Run(t gate.Ticket, c *chunk) (r governor.Result) {
	returned := false
	defer e.catch(&returned)
	c.work(e.contextFor(t))
	returned = true

	if c.err == nil && c.reached == c.lo {
		return governor.Result{Outcome: governor.Cancelled}
	}
	r = gate.Classify(c.err)
	r.Items, r.Whole = e.attempted(c)-c.lo, e.whole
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
	if n := c.reached - c.lo; n > 0 {
		e.cheap = r.Took > 0 && r.Took < time.Duration(n)*(cheapItem+cheapItem/time.Duration(c.stride))
		e.sizer.Observe(n, r.Took, progress{age: r.Age, roomy: r.Roomy})
		e.supply.ended(span{lo: c.lo, hi: c.reached, body: c.body}, nil)
	}
	rest := c.span
	rest.lo, rest.hi = e.attempted(c), c.kept
	if c.err != nil {
		failed := c.span
		failed.lo, failed.hi = c.reached, rest.lo
		e.settle(failed, r)
	}
	e.giveBack(rest)
	c.span, e.spare = span{}, c
	if e.ctx.Err() != nil {
		e.interrupts.Add(1)
		if e.pool != nil {
			e.pool.Stop()
		}
	}
}

// settle retries items that failed, if they were refused and may be.
func (e *engine) settle(s span, r gate.Report) {
	err := s.err
	if r.Outcome == governor.Refused {
		s.refusals++
		if delay, ok := r.Retry(s.refusals, e.Retries); ok {
			e.pool.Later(delay, func() { e.giveBack(s) })
			return
		}
		err = s.gaveUp()
	}
	e.supply.ended(s, err)
}

func (e *engine) giveBack(s span) {
	s.hi = min(s.hi, e.cutoff)
	if s.lo < s.hi {
		e.returned = append(e.returned, s)
		e.backlog += s.hi - s.lo
	}
}

// cut starts no item from i on, but lets those before it finish.
func (e *engine) cut(i int) {
	e.cutoff = min(e.cutoff, i)
	e.interrupts.Add(1)
	e.returned = slices.DeleteFunc(e.returned, func(s span) bool {
		if s.lo >= i {
			e.backlog -= s.hi - s.lo
		}
		return s.lo >= i
	})
}

// watch sets the watchdog, for when items could be stuck behind others.
func (e *engine) watch() {
	if e.watchdog == nil && e.pool != nil && !e.whole {
		e.watchdog = time.AfterFunc(rescueAfter, func() { e.pool.Update(e.tick) })
	}
}

// tick recalls the rest of chunks that have overrun, for idle workers to take.
func (e *engine) tick() {
	e.watchdog = nil
	again := false
	for p := e.running.First(); p != nil; p = p.Next() {
		c := p.Value
		c.ticks++
		if c.ticks == 2 && e.Grain == 0 {
			e.giveBack(c.recall())
			e.interrupts.Add(1)
			e.sizer.Set(1)
			e.cheap = false
		}
		again = again || c.ticks < 2
	}
	if again && e.Grain == 0 {
		e.watch()
	}
}
