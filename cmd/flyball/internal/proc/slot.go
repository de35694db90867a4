package proc

import (
	"context"
	"slices"
	"time"

	"github.com/flyball-go/flyball"
)

// recheck is how often a waiting job looks for room that no release announces.
// Longer leaves room unused; shorter reads the machine more often.
const recheck = 50 * time.Millisecond

// A Slot is the right to run one job.
type Slot struct {
	Number int // from 1; the lowest that is not in use

	pool     *Pool
	permit   flyball.Permit
	paused   time.Duration // how long the command had been suspended when it was given
	untimed  bool          // the permit is older than the slot, or the job was paused
	released bool

	lingering []*Process // jobs that have left processes in the background
}

// Acquire waits until a job may start. Call it only with a job in hand.
//
// It fails if ctx ends, or if for some seconds no job could start even alone;
// see [Scarce].
func (p *Pool) Acquire(ctx context.Context) (*Slot, error) {
	for first := true; ; first = false {
		permit, err := p.limiter.Acquire(ctx)
		if err != nil {
			return nil, err
		}
		s, o := p.enter(permit)
		if s != nil {
			return s, nil
		}
		// Without the permit, the law sees neither a slow job nor work held back.
		permit.Release(context.Canceled)
		if first {
			select {
			case p.turn <- struct{}{}:
				defer func() { <-p.turn }()
			case <-ctx.Done():
			}
		}
		if err := o.wait(ctx); err != nil {
			return nil, err
		}
	}
}

// Adopt is Acquire for a caller that holds a permit of the pool's Limiter. It
// takes the permit over, and releases it on failure. If the job has to wait, its
// time is kept from the law.
func (p *Pool) Adopt(ctx context.Context, permit flyball.Permit) (*Slot, error) {
	s, o := p.enter(permit)
	if s != nil {
		return s, nil
	}
	p.idle.Add(1)
	defer p.idle.Add(-1)
	for ; s == nil; s, o = p.enter(permit) {
		if err := o.wait(ctx); err != nil {
			permit.Release(context.Canceled)
			return nil, err
		}
	}
	s.untimed = true
	return s, nil
}

// An obstacle is why a job can't start, as the events that may remove it.
type obstacle struct {
	after        time.Duration
	freed, token <-chan struct{}
	err          error // nothing will
}

func (o obstacle) wait(ctx context.Context) error {
	if o.err != nil {
		return o.err
	}
	select {
	case <-time.After(o.after):
	case <-o.freed:
	case <-o.token:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// enter gives a slot for permit, or says what is in the way.
func (p *Pool) enter(permit flyball.Permit) (*Slot, obstacle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shortage.err != nil {
		return nil, obstacle{err: p.shortage.err}
	}
	now := time.Now()
	if now.Before(p.notBefore) {
		return nil, obstacle{after: p.notBefore.Sub(now)}
	}
	if most, _ := p.ceiling(); p.held >= most || p.meter.pausing.Load() || !p.hasMinFree() {
		return nil, obstacle{after: recheck, freed: p.nextRelease()}
	}
	if p.tokens != nil && !p.tokens.TryAcquire() {
		return nil, obstacle{after: time.Hour, freed: p.nextRelease(), token: p.tokens.Ready()}
	}

	i := slices.Index(p.taken, false)
	if i < 0 {
		i, p.taken = len(p.taken), append(p.taken, false)
	}
	p.taken[i] = true
	p.held++
	p.notBefore = now.Add(p.config.Delay)
	return &Slot{Number: i + 1, pool: p, permit: permit, paused: family.pausedFor()}, obstacle{}
}

func (p *Pool) hasMinFree() bool {
	return p.config.MinFree == 0 || flyball.ReadMachine().FreeMemory >= p.config.MinFree
}

func (p *Pool) nextRelease() <-chan struct{} {
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

// postpone lets no job start for d. The caller holds the lock.
func (p *Pool) postpone(d time.Duration) {
	if t := time.Now().Add(d); t.After(p.notBefore) {
		p.notBefore = t
	}
}

// Release gives the slot back. The law learns from err as from any task's. A
// second Release does nothing.
func (s *Slot) Release(err error) {
	for _, job := range s.lingering {
		job.forget()
	}
	p := s.pool
	p.mu.Lock()
	if s.released {
		p.mu.Unlock()
		return
	}
	s.released, p.taken[s.Number-1] = true, false
	p.held--
	if p.tokens != nil {
		p.tokens.Release()
	}
	if Scarce(err) {
		// The law would take this for a server's refusal, and might answer with pacing.
		p.postpone(p.shortage.met(err, p.held))
		err = context.Canceled
	} else {
		p.shortage.passed()
	}
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
	p.mu.Unlock()

	if (s.untimed || s.paused != family.pausedFor()) && !flyball.IsOverloaded(err) {
		err = context.Canceled
	}
	s.permit.Release(err)
}
