package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/site"
)

// A Group is a loop whose work is found on the way, as in a crawl.
type Group struct{ work *engine.Group }

// NewGroup returns a Group whose tasks run under ctx. It panics on a bad option.
func NewGroup(ctx context.Context, opts ...Option) *Group {
	s, err := configure("NewGroup", config.Group, opts)
	if err != nil {
		panic(err)
	}
	return &Group{engine.NewGroup(ctx, s, site.Caller())}
}

// Go adds a task. It waits until the task has started, so that a producer can't
// run ahead. Given the context of one of the group's callbacks, or of any
// callback on its Limiter, it queues the task and returns, so that tasks can add
// tasks.
//
// fn is called with the group's context, and ctx only bounds the wait. If
// either ends first the task is skipped, which is an error like a task's own.
func (g *Group) Go(ctx context.Context, fn func(context.Context) error) {
	if fn == nil {
		g.work.Fail(nilFunc("Group.Go", "fn"))
		return
	}
	g.work.Go(ctx, fn)
}

// Wait returns the first error once every task has ended, including those that
// tasks added. It ends the group's context, so a Group is used once.
func (g *Group) Wait() error { return g.work.Wait() }
