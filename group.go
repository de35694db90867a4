package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/line"
)

// A Group is a loop whose work is found on the way, as in a crawl.
type Group struct{ work groupWork }

// NewGroup returns a Group whose tasks run under ctx. It panics on a bad option.
func NewGroup(ctx context.Context, opts ...Option) *Group {
	c, err := configure("NewGroup", forGroup, opts)
	if err != nil {
		panic(err)
	}
	g := new(Group)
	w := &g.work
	w.setUp(context.WithValue(ctx, w, true), c, w, false, 1)
	w.hire(ctx)
	return g
}

// Go adds a task. It waits until the task has started, so that a producer can't
// run ahead. Given the context of one of the group's callbacks, or of any
// callback on its Limiter, it queues the task and returns, so that tasks can add
// tasks.
//
// fn is called with the group's context, and ctx only bounds the wait. If
// either ends first the task is skipped, which is an error like a task's own.
func (g *Group) Go(ctx context.Context, fn func(context.Context) error) {
	w := &g.work
	if fn == nil {
		w.fail(0, nilFunc("Group.Go", "fn"))
		return
	}
	t := &groupTask{fn: fn}
	t.place.Value = t
	if ctx.Value(w) == nil && !w.gate.Nested(ctx) {
		t.started = make(chan struct{})
	}
	w.crew.Update(func() {
		t.order = w.added
		w.added++
		w.queue.Join(&t.place)
		w.skipIfEnded(ctx, t)
	})
	if t.started == nil {
		return
	}
	select {
	case <-t.started:
		return
	case <-ctx.Done():
	case <-w.ctx.Done():
	}
	w.crew.Update(func() { w.skipIfEnded(ctx, t) })
}

// Wait returns the first error once every task has ended, including those that
// tasks added. It ends the group's context, so a Group is used once.
func (g *Group) Wait() error {
	w := &g.work
	w.wait()
	var skipped bool
	w.crew.Update(func() { skipped = w.finished < w.added })
	return w.end(skipped && w.ctx.Err() != nil)
}

// groupWork supplies an engine with a Group's tasks.
type groupWork struct {
	engine
	queue           line.Line[*groupTask]
	added, finished int
}

type groupTask struct {
	place   line.Place[*groupTask]
	fn      func(context.Context) error
	order   int
	started chan struct{} // nil if nothing waits for that
}

func (t *groupTask) run(ctx context.Context, lo, hi int, _ alarm) (int, error) {
	if err := t.fn(ctx); err != nil {
		return lo, err
	}
	return hi, nil
}

// skipIfEnded takes t out of the queue if ctx or the group's context has ended.
func (w *groupWork) skipIfEnded(ctx context.Context, t *groupTask) {
	switch {
	case !t.place.Waiting(): // it has started, or been skipped already
	case w.ctx.Err() != nil:
		w.queue.Leave(&t.place) // Wait finds that it never ended
	case ctx.Err() != nil:
		w.queue.Leave(&t.place)
		w.fail(t.order, contextError(ctx))
		w.finished++
	}
}

func (w *groupWork) ready(int) int { return w.queue.Len() }

func (w *groupWork) take(int) span {
	t := w.queue.First().Value
	w.queue.Leave(&t.place)
	if t.started != nil {
		close(t.started)
	}
	return span{lo: t.order, hi: t.order + 1, body: t}
}

func (w *groupWork) ended(s span, err error) {
	w.finished++
	if err != nil {
		w.fail(s.lo, err)
	}
}
