package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// A lazyContext is context.WithCancelCause, put off until something looks closely.
// Callbacks that only compute never do, and a small loop can't afford it.
type lazyContext struct {
	parent context.Context
	state  atomic.Pointer[contextState] // nil while it is as good as its parent
}

// A contextState is a real context, or else the cause of one that ended before it was needed.
type contextState struct {
	made   context.Context
	finish context.CancelCauseFunc
	cause  error
}

var plainlyEnded = &contextState{cause: context.Canceled}

func (c *lazyContext) cancel(cause error) {
	ended := plainlyEnded
	if cause != nil {
		ended = &contextState{cause: cause}
	}
	if c.state.CompareAndSwap(nil, ended) {
		return
	}
	if s := c.state.Load(); s.made != nil {
		s.finish(cause)
	}
}

func (c *lazyContext) inner() context.Context {
	for {
		old := c.state.Load()
		if old != nil && old.made != nil {
			return old.made
		}
		s := new(contextState)
		s.made, s.finish = context.WithCancelCause(c.parent)
		if old != nil {
			s.finish(old.cause)
		}
		if !c.state.CompareAndSwap(old, s) {
			s.finish(nil)
		}
	}
}

func (c *lazyContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }
func (c *lazyContext) Done() <-chan struct{}       { return c.inner().Done() }
func (c *lazyContext) Value(key any) any           { return c.inner().Value(key) }

func (c *lazyContext) Err() error {
	switch s := c.state.Load(); {
	case s == nil:
		return c.parent.Err()
	case s.made != nil:
		return s.made.Err()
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
