package service

import (
	"context"
	"errors"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/quota"
)

// The waits of a call that a quota refuses grow twice as fast as others, up to maxQuotaBackoff,
// so that its retries outlast a quota by the minute. More leaves a job's last calls later.
const maxQuotaBackoff = 30 * time.Second

var (
	refused   = governor.Result{Outcome: governor.Refused}
	cancelled = governor.Result{Outcome: governor.Cancelled}
)

// A call is the attempts at one request.
type call struct {
	client   *Client
	ctx      context.Context
	key      string
	scope    scope
	began    time.Time
	refusals int

	served     int  // the server's successes by its latest refusal
	passedOver int  // its refusals that followed successes of others
	isDoubted  bool // its refusals are taken to be of it alone
}

// A refusal is what a server said in turning a call away.
type refusal struct {
	wait             time.Duration
	isQuota, isSpent bool
}

// An Attempt is one try at a request. It holds a slot until it is released or
// discarded. Only the first of those counts, and it may come from any goroutine.
type Attempt struct {
	peer   *peer
	number int // among the peer's
	began  time.Time

	ticket, laneTicket gate.Ticket
	lane               *gate.Gate
	isPaced            bool // it waited for a quota, and not for a slot

	// These are under the peer's lock.
	call       call
	node       fifo.Node[*Attempt]
	account    *account
	mark       quota.Mark
	isQuotaLow bool
	isExcused  bool
	ended      bool
	succeeded  bool
	again      bool
	backoff    time.Duration
}

// Attempt begins a request, whose context is ctx, under key's limiter. It waits for a slot, and
// for as long as the server has asked. It returns ctx's error if that ends first, and at once
// if the server's wait would pass the deadline.
func (c *Client) Attempt(ctx context.Context, key string) (*Attempt, error) {
	return c.AttemptIn(ctx, key, Scope{})
}

// AttemptIn is [Client.Attempt] for a server that may limit routes or credentials apart.
func (c *Client) AttemptIn(ctx context.Context, key string, s Scope) (*Attempt, error) {
	return call{client: c, ctx: ctx, key: key, scope: s.hash(), began: time.Now()}.attempt(0)
}

func (c call) attempt(backoff time.Duration) (*Attempt, error) {
	p := c.client.use(c.key)
	a, err := p.admit(&c, backoff)
	if err != nil {
		c.client.leave(p)
	}
	return a, err
}

// Release gives the slot back, with what the attempt tells of the server's load. An
// error that comes once the request's context has ended is put down to that.
func (a *Attempt) Release(err error) {
	switch ctx := a.call.ctx; {
	case err != nil && !outlasts(ctx, 0):
		a.end(a.timedOut(), refusal{})
	case err != nil && ctx.Err() != nil:
		a.Discard()
	default:
		a.end(gate.Classify(err), refusalIn(err))
	}
}

// Discard gives the slot back and teaches the limiter nothing.
func (a *Attempt) Discard() { a.end(cancelled, refusal{}) }

// Revise is for an attempt that was released as a success before its answer came, as a stream
// may be. If err is a refusal, it counts in place of the success.
func (a *Attempt) Revise(err error) {
	p := a.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.succeeded && gate.Classify(err).Outcome == governor.Refused && a.call.ctx.Err() == nil && outlasts(a.call.ctx, 0) {
		a.succeeded = false
		p.succeeded--
		a.refuse(refusalIn(err), time.Now())
	}
}

func refusalIn(err error) refusal {
	q, isQuota := errors.AsType[*quotaError](err)
	return refusal{wait: gate.Classify(err).RetryAfter, isQuota: isQuota, isSpent: isQuota && q.isSpent}
}

// timedOut takes a deadline for overload only if the server had most of the call's
// time. Calls that spent it in line would otherwise cut the limit, and lengthen the line.
func (a *Attempt) timedOut() governor.Result {
	if time.Since(a.began) < a.began.Sub(a.call.began) {
		return cancelled
	}
	return refused
}

func (a *Attempt) end(result governor.Result, r refusal) {
	p := a.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.ended {
		return
	}
	now := time.Now()
	switch result.Outcome {
	case governor.Succeeded:
		a.succeed(now)
	case governor.Failed:
		p.failed++
	case governor.Refused:
		a.refuse(r, now)
	case governor.Cancelled:
	}
	a.ended = true
	a.closeAccount()
	p.watch.leave(a, result.Outcome, now)
	// A limiter that is to blame has been told. And the few calls that a quota lets by
	// say nothing of a limit that they never reach.
	if result.Outcome == governor.Refused || a.isExcused || a.isPaced {
		result = cancelled
	}
	a.ticket.Release(result)
	a.laneTicket.Release(result)
	p.reviewHolders()
	a.call.client.leave(p)
}

func (a *Attempt) succeed(now time.Time) {
	p := a.peer
	a.succeeded = true
	p.succeeded++
	p.holds.lift(a.call.scope, a.began)
	p.witness.noteServed(p.watch.holders.Len())
	if !a.isExcused && (p.watch.timed == 0 || now.Sub(a.began) <= p.watch.lease()) {
		p.witness.note(answer{scope: a.call.scope})
	}
}

func (a *Attempt) refuse(r refusal, now time.Time) {
	a.peer.refused++
	a.call.refusals++
	probing, hopeless := a.peer.blame(a, r, now)
	report := gate.Report{Result: governor.Result{RetryAfter: r.wait}, Probing: probing}
	a.backoff, a.again = report.Retry(a.call.refusals, a.call.client.retries)
	longest := maxPause
	if r.isQuota {
		longest = maxQuotaWait
		if r.wait == 0 {
			a.backoff = gate.Backoff(2*a.call.refusals-1, 0, maxQuotaBackoff)
		}
	}
	a.again = a.again && !hopeless && r.wait <= longest
}

// MayRetry reports whether the attempt was refused, and the request has the retries
// and the time left for another. Whether it is safe to repeat is for the caller to say.
func (a *Attempt) MayRetry() bool {
	a.peer.mu.Lock()
	defer a.peer.mu.Unlock()
	return a.again && outlasts(a.call.ctx, a.backoff)
}

// Retry follows a true [Attempt.MayRetry]. It waits out the backoff, and then does
// as [Client.Attempt] does.
func (a *Attempt) Retry() (*Attempt, error) { return a.call.attempt(a.backoff) }

// outlasts reports whether ctx's deadline, if it has one, is more than d away.
// It goes by the clock, since other timers for a deadline may fire before ctx's.
func outlasts(ctx context.Context, d time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > d
}
