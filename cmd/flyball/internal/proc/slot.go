package proc

import (
	"cmp"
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
		s, o := p.enter(ctx, permit)
		if s != nil {
			return s, nil
		}
		// Without the permit, the law sees neither a slow job nor work held back.
		permit.Discard()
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
	s, o := p.enter(ctx, permit)
	if s != nil {
		return s, nil
	}
	p.parked.Add(1)
	defer p.parked.Add(-1)
	for ; s == nil; s, o = p.enter(ctx, permit) {
		if err := o.wait(ctx); err != nil {
			permit.Discard()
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
func (p *Pool) enter(ctx context.Context, permit flyball.Permit) (*Slot, obstacle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := cmp.Or(ctx.Err(), p.shortage.err); err != nil {
		return nil, obstacle{err: err}
	}
	now := time.Now()
	if now.Before(p.notBefore) {
		return nil, obstacle{after: p.notBefore.Sub(now)}
	}
	if most, _ := p.ceiling(); int(p.held.Load()) >= most || p.meter.pausing.Load() || !p.hasMinFree() || !p.strain.allows(p.config, int(p.held.Load())) {
		return nil, obstacle{after: recheck, freed: p.nextRelease()}
	}
	if p.tokens != nil {
		taken := p.tokens.TryAcquire()
		if !taken {
			return nil, obstacle{after: time.Hour, freed: p.nextRelease(), token: p.tokens.Ready()}
		}
	}

	i := slices.Index(p.taken, false)
	if i < 0 {
		i, p.taken = len(p.taken), append(p.taken, false)
	}
	p.taken[i] = true
	p.held.Add(1)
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
func (s *Slot) Release(err error) { s.End(Outcome{Err: err}) }

// End is Release with all that is known of the attempt, for a caller that does not use [Slot.Run].
func (s *Slot) End(o Outcome) { s.end(o, 1) }

// end also says whether to retry after the job's nth refusal, if o is one, and when.
func (s *Slot) end(o Outcome, n int) (backoff time.Duration, again bool) {
	if s.released {
		return 0, false
	}
	s.released = true
	for _, job := range s.lingering {
		job.forget()
	}
	s.pool.vacate(s.Number, o.Err)
	switch {
	case o.refused():
		return s.permit.Retry(o.Err, n)
	case o.Untimed, Scarce(o.Err), s.untimed, s.paused != family.pausedFor():
		s.permit.Discard()
	default:
		s.permit.Release(o.Err)
	}
	return 0, false
}

// vacate frees the number of a slot whose job ended with err.
func (p *Pool) vacate(number int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken[number-1] = false
	others := p.held.Add(-1)
	if p.tokens != nil {
		p.tokens.Release()
	}
	if Scarce(err) {
		p.postpone(p.shortage.met(err, int(others)))
	} else {
		p.shortage.passed()
	}
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}
