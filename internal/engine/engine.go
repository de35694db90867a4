// Package engine is the machinery of loops, groups and streams. It cuts their items
// into chunks, runs the chunks on a pool of goroutines under a gate, and retries
// what is refused.
//
// Items go one way: a supply (loop.go, group.go, stage.go) gives spans, a worker
// runs them through a body, and the supply is told how each ended (outcome.go). Two shortcuts
// keep small work cheap, and both use that same path: a loop starts on its
// caller's goroutine (solo.go), and the quickest items are claimed in strides.
// Items with keys or sizes also wait for what they need (need.go).
package engine

import (
	"cmp"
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
	// Items that take under cheapItem, or about as long as a claim, are claimed
	// longStride at a time. A longer stride saves little more, and leaves more
	// items to wait for one that turns out slow.
	cheapItem  = 25 * time.Nanosecond
	longStride = 32

	// Towards the end, chunks shrink to one part in lastChunk. More parts end closer together, in more calls.
	lastChunk = 8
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
	keys   *keys   // the supply, if items have keys
	whole  bool    // a chunk is one call, so it stands or falls as one
	splits bool    // but one that is refused may be cut
	finite bool    // the supply has all its items from the start
	site   site.ID // 0 for a stage, which is long-lived
	meter  *meter  // nil unless monitored or recorded
	gate   *gate.Gate
	pool   *gate.Pool[*chunk]

	_          cacheLine
	interrupts atomic.Uint32 // read for each item
	halted     atomic.Bool   // an item of a loop has failed
	_          cacheLine

	sizer   sizer
	brief   bool // the items that ran before the pool were too quick to have waited for anything
	cheap   bool
	cutoff  int // no item from here on may start
	horizon int // no new item from here on may start for now
	blame   blame
	split   split
	memory  headroom
	weight  int64 // of the running items, if they have sizes

	running    fifo.Queue[*chunk]
	spare      *chunk
	returned   []span // to run before any new items
	backlog    int    // items in returned
	overtimers overtimers
	progress   progress
	watchdog   watchdog
}

// setUp follows begin.
func (e *engine) setUp(s supply, whole bool, most int) {
	e.supply, e.whole, e.cutoff, e.horizon = s, whole, math.MaxInt, math.MaxInt
	switch {
	case e.Key != nil:
		e.keys = &keys{source: s, horizon: &e.horizon, last: make(map[uint64]*turn)}
		e.supply, e.sizer = e.keys, fixedSizer(1)
	case e.Grain > 0:
		e.sizer = fixedSizer(e.Grain)
	default:
		e.sizer = newSizer(most, whole)
	}
	if e.Shared == nil { // many small calls could keep a shared limiter from hearing of any
		e.blame.credit = servedPerRefusal
	}
}

// startPool puts the engine under its limiter, for so many tasks, or 0 if that is not known.
func (e *engine) startPool(ctx context.Context, tasks int) {
	e.gate = e.Shared
	if e.gate == nil {
		c := e.Gate
		c.Computing, c.Finite = e.brief, e.finite
		c.Site, c.Tasks = e.site, tasks
		e.gate = gate.New(c)
	}
	if e.gate.HasRate() && !e.whole {
		e.sizer = fixedSizer(1)
	}
	e.memory.gate = e.gate
	e.pool = gate.NewPool(ctx, e.gate, e.ceiling(), e)
}

// wait returns when nothing is left to run, or the context and all chunks have ended.
func (e *engine) wait() {
	e.pool.Wait(e.ctx)
	e.pool.Update(e.watchdog.stop)
	e.gate.Settle(e.Shared == nil)
}

func (e *engine) Ready() int {
	if e.halted.Load() {
		return 0
	}
	size := e.sizer.Next()
	fresh := e.supply.ready(size)
	if e.Size != nil { // the next item must be in hand, to be weighed
		if len(e.returned) == 0 && fresh > 0 {
			e.giveBack(e.supply.take(size))
			fresh = e.supply.ready(size)
		}
		if len(e.returned) > 0 && !e.fits(e.returned[0]) {
			return 0
		}
	}
	return fresh + max(len(e.returned), e.backlog/size)
}

func (e *engine) Take() *chunk {
	size := e.sizer.Next()
	e.sizer.Issue()
	if len(e.returned) == 0 {
		s := e.supply.take(size)
		return e.start(s, s.hi, 0)
	}
	s, weight := e.returned[0], int64(0)
	kept := s.hi
	if s.refusals > 0 {
		size = min(cmp.Or(s.front, math.MaxInt), e.sizer.Max())
	}
	s.hi = s.lo + min(size, s.hi-s.lo)
	if e.Size != nil {
		s.hi, weight = e.fit(s)
	}
	if s.refusals == 0 && s.hi < kept { // what was refused stays together
		kept, e.returned[0].lo = s.hi, s.hi
	} else {
		e.returned[0], e.returned = span{}, e.returned[1:]
	}
	e.backlog -= kept - s.lo
	return e.start(s, kept, weight)
}

// taper shrinks chunks towards the end, so that the workers finish together.
func (e *engine) taper(size, rest int) int {
	if e.Grain > 0 {
		return size
	}
	return min(size, max(rest/(e.running.Len()+2), size/lastChunk, e.sizer.Smallest()))
}

// start returns a chunk that runs s, and answers for the items up to kept.
func (e *engine) start(s span, kept int, weight int64) *chunk {
	c := e.spare
	e.spare = nil
	if c == nil {
		c = new(chunk)
	}
	c.span, c.err, c.weight, c.timed = s, nil, weight, e.sizer.Varies()
	c.atypical = e.splits && e.sizer.Climbing() // the law would take larger batches for a change in the server
	c.stop = interrupt{&e.interrupts, e.interrupts.Load()}
	if e.halted.Load() { // since Ready looked
		e.interrupts.Add(1)
	}
	c.rewind(e.whole, e.cheap)
	e.weigh(weight)
	e.enlist(c, kept)
	if s.hi-s.lo > 1 || e.sizer.Size() > 1 {
		e.watch()
		e.allowOvertime(c)
	}
	return c
}

func (e *engine) enlist(c *chunk, kept int) {
	c.node.Value, c.kept, c.ticks = c, kept, 0
	e.running.Push(&c.node)
}

func (e *engine) Run(t gate.Ticket, c *chunk) governor.Result {
	returned := false
	defer e.catch(&returned)
	c.ctx = e.contextFor(t)
	if c.timed {
		began := gate.Now()
		c.work(c.ctx)
		c.took = gate.Now() - began
	} else {
		c.work(c.ctx)
	}
	returned = true
	return e.report(c)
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
