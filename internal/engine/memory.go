package engine

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

// The memory guard counts tasks. This file covers what that can't: items whose sizes
// are known to differ, and results that wait with no task to be charged for them.

const (
	// A reading of memory is trusted for as long as it would take to use up the room at
	// fastestGrowth bytes a second, within bounds. That is far faster than a program
	// can, so little has gone by the next. Faster reads more often, under the lock.
	fastestGrowth     = 100 << 30
	soonest, furthest = time.Millisecond, 100 * time.Millisecond

	// Sized items may take a share of the room, and the rest is for their garbage. That grows
	// as large as what is live, unless GOMEMLIMIT hurries the collector. More of either runs
	// more items at once, and passes the limit sooner.
	sizedShare, hurriedShare = 0.5, 0.75
)

// headroom follows the memory that the process may still take.
type headroom struct {
	gate  *gate.Gate
	due   time.Duration // of the next reading
	tried bool
	known bool
	room  int64
	most  int64 // room, since it was last accepted
	sized int64 // the most that sized items may hold
}

func (h *headroom) read() {
	now := gate.Now()
	if h.tried && now < h.due {
		return
	}
	used, room, ok := h.gate.Memory()
	h.tried, h.known, h.due = true, ok, now+furthest
	if !ok {
		return
	}
	h.due = now + max(soonest, time.Duration(min(float64(room)/fastestGrowth, furthest.Seconds())*float64(time.Second)))
	share := sizedShare
	if debug.SetMemoryLimit(-1)-used <= room { // no bound is tighter than GOMEMLIMIT
		share = hurriedShare
	}
	h.room, h.most, h.sized = room, max(h.most, room), max(h.sized, int64(share*float64(room)))
}

// dwindling reports whether a third of the room has gone. That is as late as is safe:
// growth may show only after a collection, by when the heap has doubled.
func (h *headroom) dwindling() bool {
	h.read()
	return h.known && h.room <= h.most-h.most/3
}

// accept takes the room that is left as the new measure.
func (h *headroom) accept() { h.most = max(h.room, 0) }

// weighed is the bytes that sized items hold in the whole process.
var weighed atomic.Int64

// allowance is what more sized items may hold.
func (e *engine) allowance() int64 { return max(e.memory.sized-weighed.Load(), 0) }

// fits reports whether the first item of s may start. One always may.
func (e *engine) fits(s span) bool {
	e.memory.read()
	return e.weight == 0 || s.need(s.lo).bytes <= e.allowance()
}

// fit returns the end of the items of s that may start with its first, and what they will hold.
func (e *engine) fit(s span) (hi int, bytes int64) {
	if !e.memory.known {
		return s.hi, 0
	}
	room := e.allowance()
	for hi = s.lo; hi < s.hi; hi++ {
		with := s.need(hi).bytes
		if e.whole { // or else they run one after another
			with += bytes
		}
		if with > room && hi > s.lo {
			break
		}
		bytes = max(bytes, with)
	}
	return hi, bytes
}

// weigh adds to the bytes that the call's running items hold.
func (e *engine) weigh(bytes int64) {
	if bytes != 0 {
		e.weight += bytes
		weighed.Add(bytes)
	}
}
