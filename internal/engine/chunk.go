package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
)

// A span is neighbouring items, from lo up to hi.
type span struct {
	lo, hi int
	body   body

	refusals int
	front    int   // if not 0, the most items to try of a batch that may be too large
	err      error // of the latest attempt
}

// A cacheLine keeps what one core writes away from what others read.
type cacheLine [64]byte

// A chunk is a span that a goroutine is working through. The goroutine claims
// its items a stride at a time, so the rest can be recalled without a lock, even
// while it is stuck in one.
type chunk struct {
	span
	ctx      context.Context // of its callbacks
	overtime overtime
	stop     interrupt
	stride   int // 0 if the items go in one call, and so are never claimed
	claimed  atomic.Int64
	reached  int           // the first item that has not succeeded
	timed    bool          // its time may change the size of later chunks
	atypical bool          // later chunks will be far larger
	took     time.Duration // not counting its goroutine's wait for a core

	// Under the engine's lock:
	node   fifo.Node[*chunk]
	kept   int   // the end of the items that it answers for
	ticks  int   // of the watchdog
	weight int64 // of its items, if they have sizes

	_ cacheLine
}

// rewind makes c ready to work through its span.
func (c *chunk) rewind(whole, cheap bool) {
	c.reached, c.stride = c.lo, 0
	if whole {
		return
	}
	c.claimed.Store(int64(c.lo))
	if c.stride = 1; cheap {
		c.stride = longStride
	}
}

// wasCheap reports whether the items that succeeded took little more than their claims.
func (c *chunk) wasCheap(took time.Duration) bool {
	each := cheapItem
	if c.stride == 1 {
		each *= 2
	}
	return took > 0 && took < time.Duration(c.reached-c.lo)*each
}

func (c *chunk) work(ctx context.Context) {
	for c.err == nil && c.reached < c.hi && !c.stop.raised() && ctx.Err() == nil {
		lo, hi := c.lo, c.hi
		if c.stride > 0 {
			if lo = int(c.claimed.Add(int64(c.stride))) - c.stride; lo >= hi {
				return
			}
			hi = min(hi, lo+c.stride)
		}
		c.reached, c.err = c.body.run(ctx, lo, hi, c.stop)
	}
}

func (c *chunk) begun() bool { return int(c.claimed.Load()) > c.lo }

// recall takes back the items that have not been claimed.
func (c *chunk) recall() span {
	rest := span{lo: min(int(c.claimed.Swap(int64(c.hi))), c.kept), hi: c.kept, body: c.body}
	c.kept = rest.lo
	return rest
}
