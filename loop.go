package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// ForEach calls fn for each item, as many at once as pays, and returns when all
// calls have. The first error cancels the rest and is returned in an [*ItemError].
func ForEach[T any](ctx context.Context, items []T, fn func(context.Context, T) error, opts ...Option) error {
	if fn == nil {
		return nilFunc("ForEach", "fn")
	}
	return runLoop(ctx, "ForEach", len(items), opts, func(ctx context.Context, i int) error {
		return fn(ctx, items[i])
	})
}

// Map is [ForEach] with a result for each item, in input order. The slice has
// its full length even after an error, with zeros where items gave no result.
func Map[T, R any](ctx context.Context, items []T, fn func(context.Context, T) (R, error), opts ...Option) ([]R, error) {
	results := make([]R, len(items))
	if fn == nil {
		return results, nilFunc("Map", "fn")
	}
	return results, runLoop(ctx, "Map", len(items), opts, func(ctx context.Context, i int) error {
		r, err := fn(ctx, items[i])
		if err == nil {
			results[i] = r
		}
		return err
	})
}

// A loop hands out the indexes below n.
type loop struct {
	job
	crew           *gate.Crew[span]
	body           func(context.Context, int) error
	n, next, ended int
}

// A span is the part of a loop that one task runs.
type span struct {
	index int
	ran   bool
	attempts
}

func runLoop(ctx context.Context, caller string, n int, opts []Option, body func(context.Context, int) error) error {
	c, err := configure(caller, forLoop, opts)
	if err != nil || n == 0 {
		return err
	}
	l := &loop{n: n, body: body}
	l.begin(ctx, c)
	l.crew = gate.NewCrew(ctx, c.gate(), c.ceiling(), l)
	l.crew.Wait(l.ctx)
	return l.end(l.ended < n)
}

func (l *loop) Ready() int { return l.n - l.next }

func (l *loop) Take() span {
	l.next++
	return span{index: l.next - 1}
}

func (l *loop) Run(t gate.Ticket, s *span) (r governor.Result) {
	r.Outcome, s.ran = governor.Cancelled, false
	if l.ctx.Err() != nil {
		return r
	}
	defer l.catch(&s.ran)
	s.err = l.body(l.contextFor(t), s.index)
	s.ran, r = true, gate.Classify(s.err)
	if s.err != nil && r.Outcome != governor.Refused {
		l.fail(s.index, &ItemError{s.index, s.err})
	}
	return r
}

func (l *loop) Done(s *span, r governor.Result, probing bool) {
	if r.Outcome == governor.Refused {
		delay, err := s.retry(l.retries, r, probing)
		if err == nil {
			l.crew.Later(delay, *s)
			return
		}
		l.fail(s.index, &ItemError{s.index, err})
	}
	if s.ran {
		l.ended++
	}
	if l.ctx.Err() != nil {
		l.crew.Stop()
	}
}
