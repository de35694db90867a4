package engine

import (
	"context"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
)

const (
	// A loop sends for help once it has worthSharing left. Setting up a limiter and waking a thread take
	// tens of microseconds, so less slows small loops down, and more leaves cores idle.
	worthSharing = 80 * time.Microsecond

	// A chunk is taken to spend timingCost on being timed, and the first to spend coldStart more on
	// cache misses. Less of either wakes a thread for more loops that are about to end.
	timingCost = 200 * time.Nanosecond
	coldStart  = 8 * time.Microsecond

	// Items quicker than briefItem are taken to compute, and start on every core. More takes
	// calls to a server nearby for that.
	briefItem = 20 * time.Microsecond

	// A chunk quicker than tooQuick is mostly the cost of timing it, so the next is
	// soloGrowth times larger. More growth reads the clock less, and puts more slow
	// items in one call of a Range.
	tooQuick   = time.Microsecond
	soloGrowth = 32
)

// A solo is a loop that starts on the caller's goroutine. It leaves its engine unset
// until an item fails, a pool would pay, or the caller is stuck in a slow item.
type solo struct {
	loop
	only chunk // used again for each chunk of the solo

	lock   sync.Mutex // stands in for the gate's until there is one
	alone  bool       // the caller is running only, and the engine is unset
	since  time.Duration
	worker *gate.Worker[*chunk] // the caller, once it is part of a pool

	wantsHelp bool // the rest is worth sharing
	hasSent   bool // for help, which has yet to come
	rescuer   *time.Timer
	armed     bool
}

// solos keeps those that ended alone. Their timers are left to run out, so a run
// of small loops sets one a millisecond. No solo runs in a synctest bubble, where
// a pooled timer would be fatal.
var solos = sync.Pool{New: func() any { return new(solo) }}

func runSolo(ctx context.Context, c *Settings, at site.ID, n int, whole bool, b body, began time.Duration) (err error) {
	s, _ := solos.Get().(*solo)
	s.lock.Lock()
	s.begin(ctx, c)
	s.site, s.body, s.n, s.whole, s.alone = at, b, n, whole, true
	s.cheap, s.brief, s.wantsHelp = false, false, false
	s.only.body, s.only.stop = b, interrupt{count: &s.interrupts}
	s.aim(0, 1, began)
	if sharedSites.has(at) {
		s.send()
	} else {
		s.arm()
	}
	s.lock.Unlock()

	completed, returned := false, false
	defer func() { // deferred, since a callback may panic or end this goroutine
		if !returned {
			s.abandon(recover())
		}
		if !completed {
			err = s.finish()
		}
	}()
	if completed = s.perform(); completed {
		s.cancel(nil)
		s.Settings, s.ctx, s.body, s.only.body = nil, nil, nil, nil
		solos.Put(s)
	} else {
		s.carryOn()
	}
	returned = true
	return nil
}

// aim makes the chunk that of up to size items from lo.
func (s *solo) aim(lo, size int, now time.Duration) {
	if s.Grain > 0 {
		size = s.Grain
	}
	s.only.lo, s.only.hi, s.since = lo, lo+min(size, s.n-lo), now
	s.only.rewind(s.whole, s.cheap)
}

// perform runs chunks until one stops short or help comes, and reports whether that completed the loop.
func (s *solo) perform() (completed bool) {
	for c, ctx := &s.only, s.ctx; ; {
		if c.work(ctx); c.err != nil && !s.KeepGoing && gate.Classify(c.err).Outcome != governor.Refused {
			s.halt()
		}
		gate.Spin(&s.lock)
		more := s.alone && c.reached == c.hi
		if completed = more && c.hi == s.n; completed {
			s.alone = false
		}
		more = more && !completed
		if more {
			s.step()
		}
		s.lock.Unlock()
		if !more {
			return completed
		}
	}
}

// step aims at the next chunk, and sends for help if the rest is worth sharing.
func (s *solo) step() {
	now, c := gate.Now(), &s.only
	took, items := now-s.since, c.hi-c.lo
	worked := took - timingCost
	if c.lo == 0 {
		worked -= coldStart
	}
	s.wantsHelp = float64(worked)*float64(s.n-c.hi) >= float64(worthSharing)*float64(items)
	if s.wantsHelp {
		s.send()
	}
	s.cheap, s.brief = c.wasCheap(took), took < briefItem*time.Duration(items)
	s.aim(c.hi, nextSize(items, took), now)
}

// nextSize follows a chunk of so many items.
func nextSize(items int, took time.Duration) int {
	if took < tooQuick {
		return min(items, maxChunk/soloGrowth) * soloGrowth
	}
	return int(max(1, min(2, float64(shortChunk)/float64(took))*float64(min(items, maxChunk))))
}

// carryOn gives the chunk that has just ended, and the rest of the loop, to the engine.
func (s *solo) carryOn() {
	c := &s.only
	s.lock.Lock()
	r := s.result(c)
	switch {
	case !s.alone: // help has come
	case r.Outcome == governor.Refused || c.err == nil && s.ctx.Err() == nil:
		s.share()
	default: // no other item may start before the error is known
		s.unfold()
		s.Done(c, gate.Report{Result: r, Roomy: true})
	}
	w := s.worker
	s.worker = nil
	s.lock.Unlock()

	switch {
	case w != nil && r.Outcome == governor.Refused:
		s.pool.Resume(w, s.judge(c, r))
	case w != nil:
		s.pool.Resume(w, r)
	case s.left > 0 && s.ctx.Err() == nil:
		s.startPool(s.ctx, s.n)
		s.pool.Help()
	}
}

// unfold sets the engine up as if it had run the loop so far.
func (s *solo) unfold() {
	c := &s.only
	s.prepare(s.site, s.n, s.whole, s.body)
	s.alone, s.left = false, s.n-c.lo
	s.next.Store(int64(c.hi))
	s.sizer.Set(c.hi - c.lo)
	s.enlist(c, c.hi)
}

// share turns the caller into the first worker of a pool.
func (s *solo) share() {
	s.unfold()
	s.startPool(s.ctx, s.n)
	s.worker = s.pool.Adopt(&s.only, s.since, s.watch)
}

// abandon ends the loop for a caller that has panicked with v, or is exiting if v is nil.
func (s *solo) abandon(v any) {
	s.abort(v)
	s.lock.Lock()
	defer s.lock.Unlock()
	s.alone = false
	if s.worker != nil {
		s.pool.Resume(s.worker, governor.Result{Outcome: governor.Cancelled})
	}
}
