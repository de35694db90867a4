package flyball

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/grain"
	"github.com/flyball-go/flyball/internal/line"
)

const (
	// patience is how long items may be stuck behind a slow one, give or take.
	// Go's timers are no finer than this when the program is idle.
	patience = time.Millisecond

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
	job
	supply supply
	source *loop // the supply, if its workers may do overtime
	whole  bool  // a chunk is one call, so it stands or falls as one
	sizer  grain.Sizer
	cheap  bool
	cutoff int // no item from here on may start

	gate  *gate.Gate
	crew  *gate.Crew[*chunk]
	rings atomic.Uint32

	running  line.Line[*chunk]
	spare    *chunk
	returned []span // to run before any new items
	backlog  int    // items in returned
	watchdog *time.Timer
}

func (e *engine) setUp(ctx context.Context, c *config, s supply, whole bool, most int) {
	e.begin(ctx, c)
	e.supply, e.whole, e.cutoff = s, whole, math.MaxInt
	e.sizer = grain.New(most, whole)
	if c.grain > 0 {
		e.sizer = grain.Fixed(c.grain)
	}
}

// hire puts the engine under its limiter.
func (e *engine) hire(ctx context.Context) {
	e.gate = e.config.gate(e.cheap)
	e.crew = gate.NewCrew(ctx, e.gate, e.ceiling(), e)
}

// wait returns when nothing is left to run, or the context and all chunks have ended.
func (e *engine) wait() {
	e.crew.Wait(e.ctx)
	e.crew.Update(func() {
		if e.watchdog != nil {
			e.watchdog.Stop()
			e.watchdog = nil
		}
	})
	e.gate.Settle(e.limiter == nil)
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
	if e.grain > 0 {
		return size
	}
	return min(size, max(rest/(e.running.Len()+2), size/4, 1))
}

func (e *engine) start(s span) *chunk {
	c := e.spare
	if e.spare = nil; c == nil {
		c = new(chunk)
	}
	c.span, c.err, c.reached, c.kept, c.ticks = s, nil, s.lo, s.hi, 0
	c.alarm = alarm{&e.rings, e.rings.Load()}
	c.overtime = overtime{}
	c.claimed.Store(int64(s.lo))
	switch c.stride = 1; {
	case e.whole:
		c.stride = s.hi - s.lo
	case e.cheap:
		c.stride = longStride
	}
	c.place.Value = c
	e.running.Join(&c.place)
	if s.hi-s.lo > 1 || e.sizer.Size() > 1 {
		e.watch()
	}
	return c
}

func (e *engine) Run(t gate.Ticket, c *chunk) (r governor.Result) {
	returned := false
	defer e.catch(&returned)
	if c.overtime.item.hi > 0 {
		r = c.workOvertime(e.contextFor(t))
		returned = true
		return r
	}
	c.work(e.contextFor(t))
	returned = true

	if c.err == nil && c.reached == c.lo {
		return cancelled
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
	e.running.Leave(&c.place)
	if c.overtime.item.hi > 0 {
		e.endOvertime(c.overtime, r)
		r.Took /= time.Duration(max(r.Items, 1))
	}
	if n := c.reached - c.lo; n > 0 {
		e.cheap = r.Took > 0 && r.Took < time.Duration(n)*(cheapItem+cheapItem/time.Duration(c.stride))
		e.sizer.Observe(n, r.Took, grain.Job{Age: r.Age, Roomy: r.Roomy})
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
		e.rings.Add(1)
		if e.crew != nil {
			e.crew.Stop()
		}
	}
}

// settle retries items that failed, if they were refused and may be.
func (e *engine) settle(s span, r gate.Report) {
	err := s.err
	if r.Outcome == governor.Refused {
		var delay time.Duration
		if delay, err = s.retry(e.retries, r); err == nil {
			e.crew.Later(delay, func() { e.giveBack(s) })
			return
		}
	}
	e.supply.ended(s, err)
}

func (e *engine) giveBack(s span) {
	if s.hi = min(s.hi, e.cutoff); s.lo < s.hi {
		e.returned = append(e.returned, s)
		e.backlog += s.hi - s.lo
	}
}

// cut starts no item from i on, but lets those before it finish.
func (e *engine) cut(i int) {
	e.cutoff = min(e.cutoff, i)
	e.rings.Add(1)
	e.returned = slices.DeleteFunc(e.returned, func(s span) bool {
		if s.lo >= i {
			e.backlog -= s.hi - s.lo
		}
		return s.lo >= i
	})
}

// watch sets the watchdog, for when items could be stuck behind others.
func (e *engine) watch() {
	if e.watchdog == nil && e.crew != nil && !e.whole {
		e.watchdog = time.AfterFunc(patience, func() { e.crew.Update(e.tick) })
	}
}

// tick recalls the rest of chunks that have overrun, for idle workers to take.
func (e *engine) tick() {
	e.watchdog = nil
	again := false
	for p := e.running.First(); p != nil; p = p.Next() {
		c := p.Value
		if c.ticks++; c.ticks == 2 && e.grain == 0 {
			e.giveBack(c.recall())
			e.rings.Add(1)
			e.sizer.Set(1)
			e.cheap = false
		}
		again = again || c.ticks < 2
	}
	if again && e.grain == 0 {
		e.watch()
	}
}
