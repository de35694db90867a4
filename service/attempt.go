package service

import (
	"context"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// maxPause bounds a server's say over how long its clients stand still. A call
// that is told to wait longer is not retried. More obeys longer bans, and lets
// one wrong header hang a program for longer.
const maxPause = 2 * time.Minute

// A call is the attempts at one request.
type call struct {
	client   *Client
	ctx      context.Context
	key      string
	began    time.Time
	refusals int
}

// An Attempt is one try at a request. It holds a slot until it is released or
// discarded. Only the first of those counts, and it may come from any goroutine.
type Attempt struct {
	call   call
	entry  *entry
	ticket gate.Ticket
	began  time.Time

	mu      sync.Mutex
	ended   bool
	again   bool
	backoff time.Duration
}

// Attempt begins a request, whose context is ctx, under key's limiter. It waits for
// a slot, or returns ctx's error.
func (c *Client) Attempt(ctx context.Context, key string) (*Attempt, error) {
	return call{client: c, ctx: ctx, key: key, began: time.Now()}.attempt()
}

func (c call) attempt() (*Attempt, error) {
	e := c.client.use(c.key)
	t, err := e.gate.Acquire(c.ctx, false)
	if err != nil {
		c.client.leave(e)
		return nil, err
	}
	return &Attempt{call: c, entry: e, ticket: t, began: time.Now()}, nil
}

// Release gives the slot back, with what the attempt tells of the server's load. An
// error that comes once the request's context has ended is put down to that.
func (a *Attempt) Release(err error) {
	switch ctx := a.call.ctx; {
	case err != nil && !outlasts(ctx, 0):
		a.end(a.timedOut())
	case err != nil && ctx.Err() != nil:
		a.Discard()
	default:
		a.end(gate.Classify(err))
	}
}

// Discard gives the slot back and teaches the limiter nothing.
func (a *Attempt) Discard() { a.end(governor.Result{Outcome: governor.Cancelled}) }

// timedOut takes a deadline for overload only if the server had most of the call's
// time. Calls that spent it in line would otherwise cut the limit, and lengthen the line.
func (a *Attempt) timedOut() governor.Result {
	if time.Since(a.began) < a.began.Sub(a.call.began) {
		return governor.Result{Outcome: governor.Cancelled}
	}
	return governor.Result{Outcome: governor.Refused}
}

func (a *Attempt) end(r governor.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return
	}
	a.ended = true
	report := gate.Report{Result: r}
	r.RetryAfter = min(r.RetryAfter, maxPause)
	report.Probing = a.ticket.End(r)
	a.call.client.leave(a.entry)
	if r.Outcome == governor.Refused && report.RetryAfter <= maxPause {
		a.call.refusals++
		a.backoff, a.again = report.Retry(a.call.refusals, a.call.client.retries)
	}
}

// MayRetry reports whether the attempt was refused, and the request has the retries
// and the time left for another. Whether it is safe to repeat is for the caller to say.
func (a *Attempt) MayRetry() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.again && outlasts(a.call.ctx, a.backoff)
}

// Retry follows a true [Attempt.MayRetry]. It waits out the backoff and then for a
// slot, or returns the error of the request's context.
func (a *Attempt) Retry() (*Attempt, error) {
	select {
	case <-time.After(a.backoff):
	case <-a.call.ctx.Done():
	}
	return a.call.attempt()
}

// outlasts reports whether ctx's deadline, if it has one, is more than d away.
// It goes by the clock, since other timers for a deadline may fire before ctx's.
func outlasts(ctx context.Context, d time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > d
}
