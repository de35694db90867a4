package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// A Limiter is a semaphore that finds its own size. Use it in code that starts
// its own goroutines, or with [WithLimiter] to share one budget between calls.
// Give each kind of work, or each server, its own.
//
// Waiters are served in the order they came. A Limiter needs no closing: while
// idle it has no goroutine or timer.
type Limiter struct {
	gate *gate.Gate
	name string
}

// NewLimiter returns a Limiter. It panics on a bad option.
func NewLimiter(opts ...Option) *Limiter {
	c, err := configure("NewLimiter", forLimiter, opts)
	if err != nil {
		panic(err)
	}
	return &Limiter{gate: c.gate(false), name: c.name}
}

// Acquire waits for a slot, or returns ctx's error and takes none.
//
// Calling it while holding a slot of the same Limiter can deadlock. [Limiter.Do] cannot.
func (l *Limiter) Acquire(ctx context.Context) (Permit, error) {
	t, err := l.gate.Acquire(ctx, false)
	return Permit{t}, err
}

// TryAcquire takes a slot if one is free and nothing is waiting.
func (l *Limiter) TryAcquire() (Permit, bool) {
	t, ok := l.gate.TryAcquire()
	return Permit{t}, ok
}

// Do calls fn once, in a slot, on the caller's goroutine, and returns its error.
// Given the context of a callback on the same Limiter, it may borrow that
// callback's slot.
func (l *Limiter) Do(ctx context.Context, fn func(context.Context) error) error {
	if fn == nil {
		return nilFunc("Limiter.Do", "fn")
	}
	t, err := l.gate.Acquire(ctx, true)
	if err != nil {
		return err
	}
	result := governor.Result{Outcome: governor.Cancelled}
	defer func() {
		t.Release(result)
		if v := recover(); v != nil {
			panic(wrapPanic(v))
		}
	}()
	err = fn(t.Lend(ctx))
	result = gate.Classify(err)
	return err
}

// Stats is a snapshot of a [Limiter].
type Stats struct {
	Name     string  // from [WithName]
	Limit    int     // the most tasks admitted at once, just now
	InFlight int     // slots held: above Limit for a while after it falls
	Waiting  int     // tasks ready to start
	Pace     float64 // the most tasks started in a second; 0 unless a quota was met
	Reason   string  // why the limit last moved

	Succeeded, Failed int64 // items, since the Limiter was made
	Refused           int64 // attempts that were [Overloaded]
}

// Stats returns a snapshot.
func (l *Limiter) Stats() Stats {
	s := l.gate.Stats()
	return Stats{
		Name: l.name, Limit: s.Limit, InFlight: s.InFlight, Waiting: s.Waiting, Pace: s.Pace, Reason: s.Reason,
		Succeeded: s.Succeeded, Failed: s.Failed, Refused: s.Refused,
	}
}

// A Permit is a slot of a [Limiter].
type Permit struct{ ticket gate.Ticket }

// Release gives the slot back, with the error of the work done in it, from
// which the Limiter learns. A second Release, also of a copy, does nothing.
//
// Beware that defer p.Release(err) reads err too early. Write
//
//	defer func() { p.Release(err) }()
func (p Permit) Release(err error) { p.ticket.Release(gate.Classify(err)) }
