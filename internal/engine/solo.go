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
	// A loop starts a pool once it has run for soloTime and has worthSharing left.
	// Setting up a limiter and waking a thread take tens of microseconds, so less
	// of either slows small loops down, and more delays large ones.
	soloTime     = 8 * time.Microsecond
	worthSharing = 80 * time.Microsecond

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

	lock    sync.Mutex // stands in for the gate's until there is one
	alone   bool       // the caller is running only, and the engine is unset
	since   time.Duration
	worker  *gate.Worker[*chunk] // the caller, once it is part of a pool
	rescuer *time.Timer
	armed   bool
}

// solos keeps those that ended alone. Their timers are left to run out, so a run
// of small loops sets one a millisecond. No solo runs in a synctest bubble, where
// a pooled timer would be fatal.
var solos = sync.Pool{New: func() any { return new(solo) }}

func runSolo(ctx context.Context, c *Settings, at site.ID, n int, whole bool, b body, began time.Duration) (err error) {
	s, _ := solos.Get().(*solo)
	s.lock.Lock()
	s.begin(ctx, c)
	s.site, s.body, s.n, s.whole, s.cheap, s.alone = at, b, n, whole, false, true
	s.only.body, s.only.stop = b, interrupt{count: &s.interrupts}
	s.aim(0, 1, began)
	if !s.armed {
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
	if completed = s.perform(began); completed {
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

// perform runs chunks for as long as it is best to do so alone, and reports whether
// that completed the loop.
func (s *solo) perform(began time.Duration) (completed bool) {
	for c, ctx := &s.only, s.ctx; ; {
		c.work(ctx)
		s.lock.Lock()
		more := s.alone && c.reached == c.hi
		if completed = more && c.hi == s.n; completed {
			s.alone = false
		}
		more = more && !completed && s.step(began)
		s.lock.Unlock()
		if !more {
			return completed
		}
	}
}

// step aims at the next chunk, unless the rest is worth sharing.
func (s *solo) step(began time.Duration) bool {
	now, c := gate.Now(), &s.only
	took, items := now-s.since, c.hi-c.lo
	if now-began >= soloTime && float64(took)*float64(s.n-c.hi) >= float64(worthSharing)*float64(items) {
		return false
	}
	size := min(items, maxChunk/soloGrowth) * soloGrowth
	if took >= tooQuick {
		size = int(max(1, min(2, float64(shortChunk)/float64(took))*float64(min(items, maxChunk))))
	}
	s.cheap = c.wasCheap(took)
	s.aim(c.hi, size, now)
	return true
}

// carryOn gives the chunk that has just ended, and the rest of the loop, to the engine.
func (s *solo) carryOn() {
	c := &s.only
	s.lock.Lock()
	r := s.result(c)
	switch {
	case !s.alone: // it was rescued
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
	// The scheduler keeps the newest goroutine for this busy core, and lets an idle one take it
	// only after a sleep. A later goroutine puts the new worker where it can be taken at once.
	go func() {}()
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

func (s *solo) arm() {
	if s.armed = true; s.rescuer == nil {
		s.rescuer = time.AfterFunc(rescueAfter, s.rescue)
	} else {
		s.rescuer.Reset(rescueAfter)
	}
}

func (s *solo) rescue() {
	s.lock.Lock()
	defer s.lock.Unlock()
	switch s.armed = false; {
	case !s.alone:
	case gate.Now()-s.since < worthSharing: // the timer was an earlier loop's
		s.arm()
	default:
		s.cheap = false
		s.share()
	}
}
