package engine

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

// A span is neighbouring items, from lo up to hi.
type span struct {
	lo, hi int
	body   body

	refusals int
	err      error // of the latest attempt
}

// gaveUp returns the error of a span that has had its retries, without its mark.
func (s *span) gaveUp() error {
	if s.refusals == 1 {
		return &gate.Mark{Err: s.err}
	}
	return &gate.Mark{Err: fmt.Errorf("refused %d times: %w", s.refusals, s.err)}
}

// A chunk is a span that a goroutine is working through. The goroutine claims
// its items a stride at a time, so the rest can be recalled without a lock, even
// while it is stuck in one.
type chunk struct {
	span
	stop    interrupt
	stride  int
	claimed atomic.Int64
	reached int // the first item that has not succeeded

	// Under the engine's lock:
	node  fifo.Node[*chunk]
	kept  int // hi, less what was recalled
	ticks int // of the watchdog

	_ [64]byte // keeps the next chunk, which another core is writing, off this cache line
}

func (c *chunk) work(ctx context.Context) {
	for c.err == nil && c.reached < c.hi && !c.stop.raised() && ctx.Err() == nil {
		hi := int(c.claimed.Add(int64(c.stride)))
		if hi-c.stride >= c.hi {
			return
		}
		c.reached, c.err = c.body.run(ctx, hi-c.stride, min(hi, c.hi), c.stop)
	}
}

// recall takes back the items that have not been claimed.
func (c *chunk) recall() span {
	rest := span{lo: min(int(c.claimed.Swap(int64(c.hi))), c.kept), hi: c.kept, body: c.body}
	c.kept = rest.lo
	return rest
}
