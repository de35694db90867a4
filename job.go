package flyball

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/flyball-go/flyball/internal/gate"
)

// A job is one call's context and how the call ends: with errors, a panic or
// runtime.Goexit, from whichever goroutine they came.
type job struct {
	*config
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

func (j *job) begin(ctx context.Context, c *config) {
	j.config = c
	j.ctx = &lazyContext{parent: ctx}
}

func (j *job) cancel(cause error) { j.ctx.cancel(cause) }

// contextFor returns the context of a callback that runs in t's slot. Only a
// shared limiter can be nested on, so only then does it carry a loan.
func (j *job) contextFor(t gate.Ticket) context.Context {
	if j.limiter == nil {
		return j.ctx
	}
	return t.Lend(j.ctx)
}

// fail records an error. It does so before it cancels, so the first error is
// never one that the cancellation caused.
func (j *job) fail(order int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.keepGoing || len(j.failures) == 0 {
		j.failures = append(j.failures, failure{order, err})
	}
	if !j.keepGoing {
		j.cancel(err)
	}
}

var errAborted = errors.New("flyball: a callback panicked or ended its goroutine")

// catch is deferred around a callback, which sets returned if it does.
func (j *job) catch(returned *bool) {
	if *returned {
		return
	}
	v := recover()
	j.mu.Lock()
	defer j.mu.Unlock()
	if v == nil {
		j.exited = true
	} else if j.panicked == nil {
		j.panicked = wrapPanic(v)
	}
	j.cancel(errAborted)
}

// end ends the call as its callbacks did, once they all have. skipped reports
// that some work was never done.
func (j *job) end(skipped bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.cancel(nil)
	switch {
	case j.panicked != nil:
		panic(j.panicked)
	case j.exited:
		runtime.Goexit()
	case !j.keepGoing && len(j.failures) > 0:
		return j.failures[0].err
	case len(j.failures) == 0 && skipped:
		return contextError(j.ctx)
	case len(j.failures) == 0:
		return nil
	}
	slices.SortStableFunc(j.failures, func(a, b failure) int { return cmp.Compare(a.order, b.order) })
	var errs []error
	for _, f := range j.failures {
		errs = append(errs, f.err)
	}
	if skipped {
		errs = append(errs, contextError(j.ctx))
	}
	return errors.Join(errs...)
}
