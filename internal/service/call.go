package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// MaxPause bounds a server's say over how long its clients stand still. A call
// that is told to wait longer is not retried. More obeys longer bans, and lets
// one wrong header hang a program for longer.
const MaxPause = 2 * time.Minute

// A Call is the attempts at one request.
type Call struct {
	client   *Client
	key      string
	began    time.Time
	refusals int
}

// Call begins a request under key's limiter.
func (c *Client) Call(key string) *Call { return &Call{client: c, key: key, began: time.Now()} }

// An Attempt holds a slot until it ends.
type Attempt struct {
	call   *Call
	entry  *entry
	ticket gate.Ticket
	began  time.Time
	ended  atomic.Bool
}

// Attempt waits for a slot, or for ctx to end.
func (c *Call) Attempt(ctx context.Context) (*Attempt, error) {
	e, err := c.client.use(c.key)
	if err != nil {
		return nil, err
	}
	t, err := e.gate.Acquire(ctx, false)
	if err != nil {
		c.client.leave(e)
		return nil, err
	}
	return &Attempt{call: c, entry: e, ticket: t, began: time.Now()}, nil
}

// End gives the slot back. Only the first call counts, on any goroutine.
func (a *Attempt) End(r governor.Result) gate.Report {
	report := gate.Report{Result: r}
	if !a.ended.Swap(true) {
		r.RetryAfter = min(r.RetryAfter, MaxPause)
		report.Probing = a.ticket.End(r)
		a.call.client.leave(a.entry)
	}
	return report
}

// Interrupted returns the result of an attempt that failed, if ctx is the reason.
//
// A deadline is overload only if the server had most of the call's time. Calls
// that spent it in line would otherwise cut the limit, and lengthen the line.
func (a *Attempt) Interrupted(ctx context.Context) (governor.Result, bool) {
	if outlasts(ctx, 0) {
		return Cancelled, ctx.Err() != nil
	}
	if time.Since(a.began) < a.began.Sub(a.call.began) {
		return Cancelled, true
	}
	return Refused, true
}

// Retry returns the delay after an attempt, or false if there is to be no other:
// it was not refused, the retries have run out, or the wait would be too long.
func (c *Call) Retry(ctx context.Context, r gate.Report) (time.Duration, bool) {
	if r.Outcome != governor.Refused || r.RetryAfter > MaxPause {
		return 0, false
	}
	c.refusals++
	delay, ok := r.Backoff(c.refusals, c.client.retries)
	return delay, ok && outlasts(ctx, delay)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// Pause is a refusal that asks for n units of time, without overflow.
func Pause(n uint64, unit time.Duration) governor.Result {
	return governor.Result{Outcome: governor.Refused, RetryAfter: time.Duration(min(n, uint64(2*MaxPause/unit))) * unit}
}
