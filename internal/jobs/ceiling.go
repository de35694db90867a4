package jobs

import "github.com/flyball-go/flyball/law"

// ceiling returns the most jobs that the system has room for, and what would
// run out. One job can always run.
func (p *Pool) ceiling() (most int, reason string) {
	most, reason = p.files, "file descriptors would run out"
	lower := func(n int, why string) {
		if n < most {
			most, reason = n, why
		}
	}
	byMemory, byTasks := p.meter.fits()
	lower(byMemory, "memory has no room for more jobs")
	lower(byTasks, "processes would run out")
	if n := p.shortage.most.Load(); n > 0 {
		lower(int(n), "file descriptors, processes or memory ran out")
	}
	if p.shutOut {
		lower(1, "make's jobserver is closed")
	}
	return max(most, 1), reason
}

// bounded keeps a law under the pool's ceiling, so that it tries no limit that
// jobs can't reach and the limiter's Stats tell what binds.
type bounded struct {
	law.Law
	pool   *Pool
	wanted law.Decision
	given  int
}

func (b *bounded) Decide(o law.Observation) (law.Decision, bool) {
	most, reason := b.pool.ceiling()
	o.Max = max(o.Min, min(o.Max, most))
	if b.pool.idle.Load() > 0 { // more permits would only wait too
		o.Waiting, o.Bound = 0, false
	}
	d, decided := b.Law.Decide(o)
	if decided {
		b.wanted = d
	}
	if d = b.wanted; d.Limit > most {
		d.Limit, d.Reason = most, reason
	}
	// A decision voids the round's measurements, so the ceiling's flutter makes none.
	if !decided && max(d.Limit-b.given, b.given-d.Limit) <= b.given/8 {
		return d, false
	}
	b.given = d.Limit
	return d, true
}
