package flyball

import (
	"sync"
	"sync/atomic"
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

// solo is the start of a loop, when it runs on the caller's goroutine with no
// limiter. Until there is one, its lock stands in for the gate's.
type solo struct {
	lock    sync.Mutex
	first   chunk
	current *chunk // nil once the solo is over
	since   time.Duration
	worker  *gate.Worker[*chunk] // the caller, once it is part of a crew
	rescuer *rescuer
}

// A rescuer hires help for a caller that is stuck in a slow item.
type rescuer struct {
	timer *time.Timer
	loop  atomic.Pointer[loop]
}

// rescuers is safe to pool because no solo runs in a synctest bubble.
var rescuers = sync.Pool{New: func() any {
	r := new(rescuer)
	r.timer = time.AfterFunc(time.Hour, r.rescue)
	return r
}}

func (r *rescuer) rescue() {
	if l := r.loop.Load(); l != nil {
		l.lock.Lock()
		defer l.lock.Unlock()
		if l.current != nil && l.crew == nil {
			l.cheap = false
			l.share()
		}
	}
}

func (l *loop) runSolo(began time.Duration) {
	l.spare, l.since = &l.first, began
	l.current = l.Take()
	if l.next < l.n {
		l.rescuer, _ = rescuers.Get().(*rescuer)
		l.rescuer.loop.Store(l)
		l.rescuer.timer.Reset(patience)
	}
	for c := l.current; c != nil; {
		r := l.Run(gate.Ticket{}, &c)
		c = l.nextSolo(r, began)
		if c == nil && l.worker != nil {
			w := l.worker
			l.worker = nil
			l.crew.Resume(w, r)
		}
	}
}

// nextSolo ends the current chunk and returns the next, or nil if there is none
// or the crew has taken over.
func (l *loop) nextSolo(r governor.Result, began time.Duration) *chunk {
	l.lock.Lock()
	defer l.lock.Unlock()
	c, now := l.current, l.since
	items, rest := c.hi-c.lo, l.n-l.next
	if l.crew == nil && rest > 0 {
		now = gate.Now()
	}
	took := now - l.since
	worth := now-began >= soloTime && float64(took)*float64(rest) >= float64(worthSharing)*float64(items)
	if l.crew == nil && (r.Outcome == governor.Refused || worth && l.ctx.Err() == nil) {
		l.share()
	}
	if l.current = nil; l.crew != nil {
		return nil
	}
	l.Done(&c, gate.Report{Result: r, Took: took, Roomy: true})
	if took < blink {
		l.sizer.Set(items * leap)
	}
	if l.left > 0 && l.ctx.Err() == nil {
		l.current, l.since = l.Take(), now
	}
	return l.current
}

// share turns the caller into the first worker of a crew.
func (l *loop) share() {
	l.hire(l.ctx)
	l.worker = l.crew.Adopt(l.current, l.since, l.watch)
}

// endSolo stops the rescuer, and frees the slot of a caller that is exiting.
func (l *loop) endSolo() {
	if r := l.rescuer; r != nil {
		r.loop.Store(nil)
		if r.timer.Stop() {
			rescuers.Put(r)
		}
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.current = nil; l.worker != nil {
		l.crew.Resume(l.worker, cancelled)
	}
}
