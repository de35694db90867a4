// Package errgroup is golang.org/x/sync/errgroup that finds its own concurrency.
// To move over, change the import line.
//
// Go queues its function, and the group runs as many at once as pays. Every
// function runs exactly once, even after cancellation; a panic crashes the
// program; nothing is retried.
//
// A program that finishes with x/sync finishes with this, even if its tasks wait
// for each other or never end. When no task has ended for 100 ms, the group assumes
// that those running are waiting for one that is still queued, and doubles the number
// running, past FLYBALL_LIMIT if it must. Very slow tasks look just the same, so it does
// that only as far as memory, file descriptors and threads have room. Past that it adds
// about one task, or 2%, a second.
//
// One goroutine may run several functions in turn, so a function that calls
// [runtime.LockOSThread] must unlock the thread, or end with [runtime.Goexit].
package errgroup

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
)

// A Group runs the subtasks of one task. The zero Group is ready to use, has no
// ceiling, and cancels nothing on error.
type Group struct {
	ctx     context.Context // of WithContext, or nil
	cancel  context.CancelCauseFunc
	options engine.Settings
	pending sync.WaitGroup
	ceiling chan struct{} // holds a value for each queued or running task, under SetLimit

	setUp sync.Once
	gate  atomic.Pointer[gate.Gate]
	pool  *gate.Pool[func() error]
	queue []func() error

	failed sync.Once
	err    error
}

// WithContext returns a Group and a context that ends when one of the group's
// functions returns an error, or when Wait returns.
func WithContext(ctx context.Context) (*Group, context.Context) {
	g := new(Group)
	ctx, g.cancel = context.WithCancelCause(ctx)
	g.ctx = ctx
	return g, ctx
}

// Go has f run on another goroutine. It blocks only at the ceiling of SetLimit.
func (g *Group) Go(f func() error) {
	if g.ceiling != nil {
		g.ceiling <- struct{}{}
	}
	g.add(f)
}

// TryGo is Go, but at the ceiling of SetLimit it returns false and does nothing.
func (g *Group) TryGo(f func() error) bool {
	if g.ceiling != nil {
		select {
		case g.ceiling <- struct{}{}:
		default:
			return false
		}
	}
	g.add(f)
	return true
}

// Wait returns the first error, once every function given to Go has returned.
func (g *Group) Wait() error {
	g.pending.Wait()
	if gate := g.gate.Load(); gate != nil {
		gate.Settle(g.options.Shared == nil)
	}
	if g.cancel != nil {
		g.cancel(g.err)
	}
	return g.err
}

// SetLimit sets a ceiling of n on queued and running tasks together, under which
// the group tunes itself. A negative n removes the ceiling, and 0 admits nothing.
// It must not be called while the group has tasks.
func (g *Group) SetLimit(n int) {
	if n < 0 {
		g.ceiling = nil
		return
	}
	if active := len(g.ceiling); active != 0 {
		panic(fmt.Errorf("errgroup: SetLimit called while %d tasks in the group are still active", active))
	}
	g.ceiling = make(chan struct{}, n)
}

func (g *Group) add(f func() error) {
	if f == nil {
		panic("errgroup: Go or TryGo was given a nil function")
	}
	g.pending.Add(1)
	g.setUp.Do(func() { g.start(site.Of(f)) })
	g.pool.Update(func() { g.queue = append(g.queue, f) })
}

// start makes the group's pool, for functions that are written at a site.
func (g *Group) start(at site.ID) {
	c, limiter := g.options.Gate, g.options.Shared
	if limiter == nil {
		c.Site, c.Name, c.Insistent, c.Finite = at, cmp.Or(c.Name, "errgroup"), true, true
		limiter = gate.New(c)
	}
	g.gate.Store(limiter)
	g.pool = gate.NewPool(cmp.Or(g.ctx, context.Background()), limiter, cmp.Or(c.Max, math.MaxInt32), (*taskQueue)(g))
}

// taskQueue is a Group as its pool sees it.
type taskQueue Group

func (q *taskQueue) Ready() int { return len(q.queue) }

func (q *taskQueue) Take() func() error {
	f := q.queue[0]
	q.queue[0], q.queue = nil, q.queue[1:]
	return f
}

func (q *taskQueue) Run(_ gate.Ticket, f func() error) governor.Result {
	err := f()
	if err != nil {
		q.failed.Do(func() {
			q.err = err
			if q.cancel != nil {
				q.cancel(err)
			}
		})
	}
	return gate.Classify(err)
}

// Extend does nothing, since each function is a task of its own.
func (*taskQueue) Extend(func() error, *governor.Result) bool { return false }

func (q *taskQueue) Done(func() error, gate.Report) {
	select {
	case <-q.ceiling:
	default: // there is no ceiling
	}
	q.pending.Done()
}
