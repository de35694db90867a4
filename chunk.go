package flyball

import (
	"context"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/line"
)

// A body calls the user's function.
type body interface {
	// run does items from lo until hi, an error or the alarm. It returns the
	// first that did not succeed, and that item's error if it ran.
	run(ctx context.Context, lo, hi int, a alarm) (int, error)
}

// An alarm asks chunks to stop between items. Checking it costs a load, which
// even items of a nanosecond can afford.
type alarm struct {
	rings *atomic.Uint32
	heard uint32
}

func (a alarm) rung() bool { return a.rings.Load() != a.heard }

// A span is neighbouring items, from lo up to hi.
type span struct {
	lo, hi int
	body   body
	attempts
}

// A chunk is a span that a goroutine is working through. The goroutine claims
// its items a stride at a time, so the rest can be recalled without a lock, even
// while it is stuck in one.
type chunk struct {
	span
	alarm    alarm
	stride   int
	claimed  atomic.Int64
	reached  int // the first item that has not succeeded
	overtime overtime

	// Under the engine's lock:
	place line.Place[*chunk]
	kept  int // hi, less what was recalled
	ticks int // of the watchdog

	_ [64]byte // keeps the next chunk, which another core is writing, off this cache line
}

func (c *chunk) work(ctx context.Context) {
	for c.err == nil && c.reached < c.hi && !c.alarm.rung() && ctx.Err() == nil {
		hi := int(c.claimed.Add(int64(c.stride)))
		if hi-c.stride >= c.hi {
			return
		}
		c.reached, c.err = c.body.run(ctx, hi-c.stride, min(hi, c.hi), c.alarm)
	}
}

// recall takes back the items that have not been claimed.
func (c *chunk) recall() span {
	rest := span{lo: min(int(c.claimed.Swap(int64(c.hi))), c.kept), hi: c.kept, body: c.body}
	c.kept = rest.lo
	return rest
}

var cancelled = governor.Result{Outcome: governor.Cancelled}
