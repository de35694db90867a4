package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A lazyContext is context.WithCancelCause, put off until something looks closely.
// Callbacks that only compute never do, and a small loop can't afford it.
type lazyContext struct {
	parent context.Context
	state  atomic.Uint32

	mu     sync.Mutex
	cause  error
	made   context.Context
	finish context.CancelCauseFunc
}

// The states of a lazyContext.
const (
	untouched = iota // it is as good as its parent
	endedEarly
	madeReal
)

func (c *lazyContext) cancel(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.made != nil:
		c.finish(cause)
	case c.cause == nil:
		c.cause = cmp.Or(cause, context.Canceled)
		c.state.Store(endedEarly)
	}
}

func (c *lazyContext) inner() context.Context {
	if c.state.Load() == madeReal {
		return c.made
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made, c.finish = context.WithCancelCause(c.parent)
		if c.cause != nil {
			c.finish(c.cause)
		}
		c.state.Store(madeReal)
	}
	return c.made
}

func (c *lazyContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }
func (c *lazyContext) Done() <-chan struct{}       { return c.inner().Done() }
func (c *lazyContext) Value(key any) any           { return c.inner().Value(key) }

func (c *lazyContext) Err() error {
	if c.state.Load() == untouched {
		return c.parent.Err()
	}
	return c.inner().Err()
}

// ContextError returns an ended context's error, with its cause if it has one.
func ContextError(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
