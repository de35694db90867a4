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

// A solo is a loop that starts on the caller's goroutine with no limiter, and
// gets one when that would pay or the caller is stuck in a slow item.
type solo struct {
	loop
	first chunk // used again for each chunk of the solo

	lock    sync.Mutex // stands in for the gate's until there is one
	current *chunk     // nil once the solo is over
	since   time.Duration
	worker  *gate.Worker[*chunk] // the caller, once it is part of a pool
	rescuer *time.Timer
	armed   bool
}

// solos keeps those that never started a pool. Their timers are left to run out, so a run
// of small loops sets one a millisecond. No solo runs in a synctest bubble, where
// a pooled timer would be fatal.
var solos = sync.Pool{New: func() any { return new(solo) }}

func runSolo(ctx context.Context, c *Settings, at site.ID, n int, whole bool, b body, began time.Duration) (err error) {
	s, _ := solos.Get().(*solo)
	s.prepare(ctx, c, at, n, whole, b)
	returned := false
	defer func() { // deferred, since a callback may end this goroutine
		if !returned {
			s.leave()
		}
		err = s.finish()
		if s.pool == nil {
			s.loop = loop{}
			solos.Put(s)
		}
	}()

	s.lock.Lock()
	s.spare, s.since = &s.first, began
	s.current = s.Take()
	s.arm(rescueAfter)
	s.lock.Unlock()
	for {
		r := s.Run(gate.Ticket{}, &s.first)
		more, worker := s.step(r, began)
		if worker != nil {
			s.pool.Resume(worker, r)
		}
		if !more {
			returned = true
			return nil
		}
	}
}

// step ends the current chunk and starts the next in its place, if there is one.
// If the loop has started a pool, it returns the caller's place in that instead.
func (s *solo) step(r governor.Result, began time.Duration) (more bool, w *gate.Worker[*chunk]) {
	s.lock.Lock()
	defer s.lock.Unlock()
	now, items := s.since, s.current.hi-s.current.lo
	if s.pool == nil {
		rest := s.rest()
		if rest > 0 {
			now = gate.Now()
		}
		worth := now-began >= soloTime && float64(now-s.since)*float64(rest) >= float64(worthSharing)*float64(items)
		if r.Outcome == governor.Refused || worth && s.ctx.Err() == nil {
			s.share()
		}
	}
	if s.pool != nil {
		w, s.worker, s.current = s.worker, nil, nil
		return false, w
	}
	s.Done(s.current, gate.Report{Result: r, Took: now - s.since, Roomy: true})
	if now-s.since < tooQuick {
		s.sizer.Set(items * soloGrowth)
	}
	s.current = nil
	if s.left > 0 && s.ctx.Err() == nil {
		s.current, s.since = s.Take(), now
	}
	return s.current != nil, nil
}

func (s *solo) arm(d time.Duration) {
	switch {
	case s.armed:
	case s.rescuer == nil:
		s.rescuer = time.AfterFunc(d, s.rescue)
	default:
		s.rescuer.Reset(d)
	}
	s.armed = true
}

func (s *solo) rescue() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.armed = false
	if s.current == nil || s.pool != nil {
		return
	}
	if ran := gate.Now() - s.since; ran < worthSharing { // the timer was an earlier loop's
		s.arm(rescueAfter)
		return
	}
	s.cheap = false
	s.share()
}

// share turns the caller into the first worker of a pool.
func (s *solo) share() {
	s.startPool(s.ctx, s.n)
	s.worker = s.pool.Adopt(s.current, s.since, s.watch)
}

// leave frees the slot of a caller that is exiting.
func (s *solo) leave() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.current = nil
	if s.worker != nil {
		s.pool.Resume(s.worker, governor.Result{Outcome: governor.Cancelled})
	}
}
