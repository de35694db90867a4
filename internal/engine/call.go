package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/flyball-go/flyball/internal/gate"
)

// A call is the context of one use of the API, and how that ends: with errors, a panic or
// runtime.Goexit, from whichever goroutine they came.
type call struct {
	*Settings
	ctx *lazyContext // the callbacks'

	mu       sync.Mutex
	failures []failure
	panicked any
	exited   bool
}

type failure struct {
	order int
	err   error
}

func (c *call) begin(ctx context.Context, s *Settings) {
	c.Settings = s
	c.ctx = &lazyContext{parent: ctx}
}

func (c *call) cancel(cause error) { c.ctx.cancel(cause) }

// contextFor returns the context of a callback that runs in t's slot.
func (c *call) contextFor(t gate.Ticket) context.Context { return t.Lend(c.ctx) }

// fail records an error. It does so before it cancels, so the first error is
// never one that the cancellation caused.
func (c *call) fail(order int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.KeepGoing || len(c.failures) == 0 {
		c.failures = append(c.failures, failure{order, err})
	}
	if !c.KeepGoing {
		c.cancel(err)
	}
}

var errAborted = errors.New("flyball: a callback panicked or ended its goroutine")

// catch is deferred around a callback, which sets returned if it does.
func (c *call) catch(returned *bool) {
	if !*returned {
		c.abort(recover())
	}
}

// abort notes that a callback has panicked with v, or has exited if v is nil.
func (c *call) abort(v any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if v == nil {
		c.exited = true
	} else if c.panicked == nil {
		c.panicked = c.WrapPanic(v)
	}
	c.cancel(errAborted)
}

// end ends the call as its callbacks did, once they all have. skipped reports
// that some work was never done.
func (c *call) end(skipped bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.cancel(nil)
	switch {
	case c.panicked != nil:
		panic(c.panicked)
	case c.exited:
		runtime.Goexit()
	case !c.KeepGoing && len(c.failures) > 0:
		return c.failures[0].err
	case len(c.failures) == 0 && skipped:
		return ContextError(c.ctx)
	case len(c.failures) == 0:
		return nil
	}
	slices.SortStableFunc(c.failures, func(a, b failure) int { return cmp.Compare(a.order, b.order) })
	var errs []error
	for _, f := range c.failures {
		errs = append(errs, f.err)
	}
	if skipped {
		errs = append(errs, ContextError(c.ctx))
	}
	return errors.Join(errs...)
}
