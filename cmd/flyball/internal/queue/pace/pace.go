// Package pace holds the workers of a queue to one rate.
//
// They book turns in a shared ledger, which has only the time of the last turn booked. No worker
// owns a share of the rate, so it holds however many there are, and what one leaves the others use.
package pace

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	// horizon is how far ahead a turn may be booked. Further has fewer workers ask in vain,
	// and loses more turns when one dies.
	horizon = time.Second

	// stretch is the most time that one booking covers. Longer takes fewer round trips at
	// a high rate, and keeps the other workers waiting.
	stretch = horizon / 4

	// trusted is how long a reading of the ledger's clock is gone by. Longer lets
	// this machine's drift further from it.
	trusted = time.Minute
)

// A Ledger is what the workers share. Its times are by its own clock.
type Ledger interface {
	Now(context.Context) (time.Time, error)

	// LastTurn returns the zero time if there has been none.
	LastTurn(context.Context) (at time.Time, revision uint64, err error)

	// BookTurn makes at the last turn, and reports false if the ledger is past revision.
	BookTurn(ctx context.Context, at time.Time, revision uint64) (bool, error)
}

// A Pacer is one worker's access to a Ledger. It is safe for concurrent use.
type Pacer struct {
	ledger   Ledger
	interval time.Duration
	waiting  atomic.Int64
	front    chan struct{} // held by the first in line, who owns the fields below

	next        time.Time // the first of the turns in hand, by this machine's clock
	left        int
	read, there time.Time // when the ledger's clock was read, and what it said
}

// New returns a Pacer whose turns are at least interval after those before them.
func New(l Ledger, interval time.Duration) *Pacer {
	return &Pacer{ledger: l, interval: interval, front: make(chan struct{}, 1)}
}

// Wait returns when a job may start. Callers are served in order.
func (p *Pacer) Wait(ctx context.Context) error {
	p.waiting.Add(1)
	select {
	case p.front <- struct{}{}:
	case <-ctx.Done():
		p.waiting.Add(-1)
		return ctx.Err()
	}
	defer func() {
		p.waiting.Add(-1)
		<-p.front
	}()
	for p.left == 0 {
		if err := p.book(ctx); err != nil {
			return err
		}
	}
	turn := p.next
	p.next, p.left = turn.Add(p.interval), p.left-1
	return sleep(ctx, time.Until(turn))
}

// book tries once to get turns for the jobs in line, and for no others, so none is saved up.
// If it gets none, it returns when another try is worth while.
func (p *Pacer) book(ctx context.Context) error {
	if time.Since(p.read) >= trusted {
		there, err := p.ledger.Now(ctx)
		if err != nil {
			return err
		}
		p.read, p.there = time.Now(), there
	}
	asked := time.Now()
	last, revision, err := p.ledger.LastTurn(ctx)
	if err != nil {
		return err
	}
	now := p.there.Add(time.Since(p.read))
	ahead := max(0, last.Add(p.interval).Sub(now))
	if ahead > horizon { // the waits are spread, so that workers do not all ask at once
		return sleep(ctx, min(ahead-horizon, trusted)+rand.N(horizon/2))
	}
	n := min(p.waiting.Load(), 1+int64(stretch/p.interval))
	first := now.Add(ahead)
	booked, err := p.ledger.BookTurn(ctx, first.Add(time.Duration(n-1)*p.interval), revision)
	if err != nil {
		return err
	}
	if !booked {
		return sleep(ctx, rand.N(1+min(2*time.Since(asked), stretch)))
	}
	p.next, p.left = p.read.Add(first.Sub(p.there)), int(n)
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
