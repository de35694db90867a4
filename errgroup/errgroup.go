// Package errgroup is golang.org/x/sync/errgroup that finds its own concurrency.
// To move over, change the import line.
//
// Go queues its function, and the group runs as many at once as pays. Every
// function runs exactly once, even after cancellation; a panic crashes the
// program; nothing is retried.
//
// A program that finishes with x/sync finishes with this, even if its tasks wait
// for each other or never end: whenever no task has ended for 100 ms, the group
// doubles the number running, past FLYBALL_LIMIT and the memory guard if it must.
// It can't tell such tasks from very slow ones, so give those to
// [github.com/flyball-go/flyball.Group].
//
// One goroutine may run several functions in turn, so a function that calls
// [runtime.LockOSThread] must unlock the thread, or end with [runtime.Goexit].
package errgroup

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// A Group runs the subtasks of one task. The zero Group is ready to use, has no
// ceiling, and cancels nothing on error.
type Group struct {
	cancel  context.CancelCauseFunc
	pending sync.WaitGroup
	places  chan struct{} // one for each queued or running task, under SetLimit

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
	return g, ctx
}

// Go has f run on another goroutine. It blocks only at the ceiling of SetLimit.
func (g *Group) Go(f func() error) {
	if g.places != nil {
		g.places <- struct{}{}
	}
	g.add(f)
}

// TryGo is Go, but at the ceiling of SetLimit it returns false and does nothing.
func (g *Group) TryGo(f func() error) bool {
	if g.places != nil {
		select {
		case g.places <- struct{}{}:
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
		gate.Settle(false)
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
		g.places = nil
		return
	}
	if active := len(g.places); active != 0 {
		panic(fmt.Errorf("errgroup: SetLimit called while %d tasks in the group are still active", active))
	}
	g.places = make(chan struct{}, n)
}

func (g *Group) add(f func() error) {
	if f == nil {
		panic("errgroup: Go or TryGo was given a nil function")
	}
	g.pending.Add(1)
	g.setUp.Do(func() {
		g.gate.Store(gate.New(gate.Config{Insistent: true, Name: "errgroup"}))
		g.pool = gate.NewPool(context.Background(), g.gate.Load(), math.MaxInt32, (*work)(g))
	})
	g.pool.Update(func() { g.queue = append(g.queue, f) })
}

// work is a Group as its pool sees it.
type work Group

func (w *work) Ready() int { return len(w.queue) }

func (w *work) Take() func() error {
	f := w.queue[0]
	w.queue[0], w.queue = nil, w.queue[1:]
	return f
}

func (w *work) Run(_ gate.Ticket, f func() error) governor.Result {
	err := f()
	if err != nil {
		w.failed.Do(func() {
			w.err = err
			if w.cancel != nil {
				w.cancel(err)
			}
		})
	}
	return gate.Classify(err)
}

func (w *work) Done(func() error, gate.Report) {
	select {
	case <-w.places:
	default: // there is no ceiling
	}
	w.pending.Done()
}
