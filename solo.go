package flyball

import (
	"context"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

const (
	// A loop hires help once it has run for soloTime and has worthSharing left.
	// Setting up a limiter and waking a thread take tens of microseconds, so less
	// of either slows small loops down, and more delays large ones.
	soloTime     = 8 * time.Microsecond
	worthSharing = 80 * time.Microsecond

	// A chunk quicker than blink is mostly the cost of timing it, so the next is
	// leap times larger. A longer leap reads the clock less, and puts more slow
	// items in one call of a Range.
	blink = time.Microsecond
	leap  = 32
)

// A solo is a loop that starts on the caller's goroutine with no limiter, and
// hires one when that would pay or the caller is stuck in a slow item.
type solo struct {
	loop
	first chunk // used again for each chunk of the solo

	lock    sync.Mutex // stands in for the gate's until there is one
	current *chunk     // nil once the solo is over
	since   time.Duration
	worker  *gate.Worker[*chunk] // the caller, once it is part of a crew
	rescuer *time.Timer
	armed   bool
}

// solos keeps those that never hired. Their timers are left to run out, so a run
// of small loops sets one a millisecond. No solo runs in a synctest bubble, where
// a pooled timer would be fatal.
var solos = sync.Pool{New: func() any { return new(solo) }}

func runSolo(ctx context.Context, c *config, n int, whole bool, b body, began time.Duration) (err error) {
	s, _ := solos.Get().(*solo)
	s.prepare(ctx, c, n, whole, b)
	returned := false
	defer func() { // deferred, since a callback may end this goroutine
		if !returned {
			s.leave()
		}
		if err = s.finish(); s.crew == nil {
			s.loop = loop{}
			solos.Put(s)
		}
	}()

	s.lock.Lock()
	s.spare, s.since = &s.first, began
	s.current = s.Take()
	s.arm(patience)
	s.lock.Unlock()
	for {
		r := s.Run(gate.Ticket{}, &s.first)
		more, worker := s.step(r, began)
		if worker != nil {
			s.crew.Resume(worker, r)
		}
		if returned = !more; returned {
			return nil
		}
	}
}

// step ends the current chunk and starts the next in its place, if there is one.
// If the loop has hired a crew, it returns the caller's place in that instead.
func (s *solo) step(r governor.Result, began time.Duration) (more bool, w *gate.Worker[*chunk]) {
	s.lock.Lock()
	defer s.lock.Unlock()
	now, items := s.since, s.current.hi-s.current.lo
	if s.crew == nil {
		rest := s.rest()
		if rest > 0 {
			now = gate.Now()
		}
		worth := now-began >= soloTime && float64(now-s.since)*float64(rest) >= float64(worthSharing)*float64(items)
		if r.Outcome == governor.Refused || worth && s.ctx.Err() == nil {
			s.share()
		}
	}
	if s.crew != nil {
		w, s.worker, s.current = s.worker, nil, nil
		return false, w
	}
	s.Done(s.current, gate.Report{Result: r, Took: now - s.since, Roomy: true})
	if now-s.since < blink {
		s.sizer.Set(items * leap)
	}
	if s.current = nil; s.left > 0 && s.ctx.Err() == nil {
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
	if s.armed = false; s.current == nil || s.crew != nil {
		return
	}
	if ran := gate.Now() - s.since; ran < worthSharing { // the timer was an earlier loop's
		s.arm(patience)
		return
	}
	s.cheap = false
	s.share()
}

// share turns the caller into the first worker of a crew.
func (s *solo) share() {
	s.hire(s.ctx)
	s.worker = s.crew.Adopt(s.current, s.since, s.watch)
}

// leave frees the slot of a caller that is exiting.
func (s *solo) leave() {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.current = nil; s.worker != nil {
		s.crew.Resume(s.worker, cancelled)
	}
}
