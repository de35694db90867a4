package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/site"
)

// A Group supplies an engine with tasks that are found on the way.
type Group struct {
	engine
	queue           fifo.Queue[*groupTask]
	added, finished int

	// open starts the pool on first use. Its site counts it as busy from then until it has
	// no tasks, which it would never hear of from a group that is made and dropped.
	open func()
}

// NewGroup is flyball.NewGroup.
func NewGroup(ctx context.Context, s *Settings, at site.ID) *Group {
	g := new(Group)
	g.site = at
	g.begin(context.WithValue(ctx, g, true), s)
	g.setUp(g, false, 1)
	g.meter = s.Monitor.share(cmp.Or(s.Gate.Name, "Group"))
	g.open = sync.OnceFunc(func() {
		g.startPool(ctx, 0)
		g.meter.begin(g.gate, Busy, 0)
	})
	return g
}

// Go is flyball.Group.Go.
func (g *Group) Go(ctx context.Context, fn func(context.Context) error) {
	g.open()
	t := &groupTask{fn: fn}
	t.node.Value = t
	if ctx.Value(g) == nil && !g.gate.Nested(ctx) {
		t.started = make(chan struct{})
	}
	g.pool.Update(func() {
		t.order = g.added
		g.added++
		g.meter.count(0, 1, 1)
		g.queue.Push(&t.node)
		g.skipIfEnded(ctx, t)
	})
	if t.started == nil {
		return
	}
	select {
	case <-t.started:
		return
	case <-ctx.Done():
	case <-g.ctx.Done():
	}
	g.pool.Update(func() { g.skipIfEnded(ctx, t) })
}

// Fail records an error that is no task's.
func (g *Group) Fail(err error) { g.fail(0, err) }

// Wait is flyball.Group.Wait.
func (g *Group) Wait() error {
	g.open()
	g.wait()
	var skipped bool
	g.pool.Update(func() {
		skipped = g.finished < g.added
		g.meter.end()
		g.meter = nil // Wait may be called again
	})
	return g.end(skipped && g.ctx.Err() != nil)
}

type groupTask struct {
	node    fifo.Node[*groupTask]
	fn      func(context.Context) error
	order   int
	started chan struct{} // nil if nothing waits for that
}

func (t *groupTask) run(ctx context.Context, lo, hi int, _ interrupt) (int, error) {
	if err := t.fn(ctx); err != nil {
		return lo, err
	}
	return hi, nil
}

// skipIfEnded takes t out of the queue if ctx or the group's context has ended.
func (g *Group) skipIfEnded(ctx context.Context, t *groupTask) {
	switch {
	case !t.node.Queued(): // it has started, or been skipped already
	case g.ctx.Err() != nil:
		g.queue.Remove(&t.node) // Wait finds that it never ended
	case ctx.Err() != nil:
		g.queue.Remove(&t.node)
		g.ended(span{lo: t.order}, ContextError(ctx))
	}
}

func (g *Group) ready(int) int { return g.queue.Len() }

func (g *Group) take(int) span {
	t := g.queue.First().Value
	g.queue.Remove(&t.node)
	if t.started != nil {
		close(t.started)
	}
	return span{lo: t.order, hi: t.order + 1, body: t}
}

func (g *Group) ended(s span, err error) {
	g.finished++
	g.meter.count(1, 0, 1)
	if err != nil {
		g.fail(s.lo, err)
	}
}
