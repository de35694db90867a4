package flyball

import (
	"context"
	"time"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// A Limiter is a semaphore that finds its own size. Use it in code that starts
// its own goroutines, or with [WithLimiter] to share one budget between calls.
// Give each kind of work, or each server, its own.
//
// Waiters are served in the order they came. A Limiter needs no closing: while
// idle it has no goroutine or timer.
type Limiter struct{ gate *gate.Gate }

// NewLimiter returns a Limiter. It panics on a bad option.
func NewLimiter(opts ...Option) *Limiter {
	s, err := configure("NewLimiter", config.Limiter, opts)
	if err != nil {
		panic(err)
	}
	return &Limiter{gate.New(s.Gate)}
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
	Pinned   bool    // FLYBALL_LIMIT has fixed the limit

	// Paused is how much longer a client's calls will wait because the server has said so,
	// as for a quota's reset. Reason then says why.
	Paused time.Duration

	Succeeded, Failed int64 // items, since the Limiter was made
	Refused           int64 // attempts that were [Overloaded]
}

// Stats returns a snapshot.
func (l *Limiter) Stats() Stats { return Stats(l.gate.Stats()) }

// Flush waits until observers have seen the Limiter's decisions so far, and for up
// to two seconds until its recording holds them. Call it before the program exits.
func (l *Limiter) Flush() { l.gate.Flush() }

// A Permit is a slot of a [Limiter].
type Permit struct{ ticket gate.Ticket }

// Release gives the slot back, with the error of the work done in it, from
// which the Limiter learns. A second Release, also of a copy, does nothing.
//
// Beware that defer p.Release(err) reads err too early. Write
//
//	defer func() { p.Release(err) }()
func (p Permit) Release(err error) { p.ticket.Release(gate.Classify(err)) }

// Discard gives the slot back and teaches the Limiter nothing. Use it when the work
// was never done, or when its time says nothing about the load.
func (p Permit) Discard() { p.ticket.Discard() }

// Retry is Release for code that retries as a loop does by default. If err is
// [Overloaded], and the item's retries are not used up by its refusals so far, this
// one included, it returns how long to wait before acquiring a slot again.
func (p Permit) Retry(err error, refusals int) (wait time.Duration, again bool) {
	r := gate.Report{Result: gate.Classify(err)}
	r.Probing = p.ticket.End(r.Result)
	if r.Outcome != governor.Refused {
		return 0, false
	}
	return r.Retry(refusals, gate.DefaultRetries)
}

// A Backoff spaces the attempts at an item, for code that counts them itself. The
// zero value is that of loops: from 10 ms up to 2 s. With no Max, a First above 2 s
// is also the longest wait.
type Backoff struct{ First, Max time.Duration }

// defaultMaxBackoff is the longest wait of loops.
const defaultMaxBackoff = 2 * time.Second

// After returns the wait after an item's nth attempt, which ended with err. The wait
// doubles with n, has jitter, and comes on top of any that [OverloadedFor] asked for.
func (b Backoff) After(n int, err error) time.Duration {
	if b.Max <= 0 {
		b.Max = max(b.First, defaultMaxBackoff)
	}
	return gate.Classify(err).RetryAfter + gate.Backoff(n, b.First, b.Max)
}
