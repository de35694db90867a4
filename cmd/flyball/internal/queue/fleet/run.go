package fleet

import (
	"context"
	"sync"
	"time"
)

const (
	// Plans go out eight times in the length of a job, but from fastest to slowest
	// apart. Faster cuts the lag of the law's trials, and costs CPU on every worker.
	fastest = 20 * time.Millisecond
	slowest = 250 * time.Millisecond

	// turn is the least that each worker adds to the period, which holds a fleet of
	// any size to 500 plans delivered and 500 reports a second.
	turn = 2 * time.Millisecond

	// deaf is how long a leader goes by without a plan before it is replaced, beyond
	// three periods. Shorter takes a pause for a death.
	deaf = time.Second
)

func overdue(period time.Duration) time.Duration { return deaf + 3*period }

// A Link joins a member to the rest. It may lose messages.
type Link interface {
	// Broadcast sends a plan to every member, the sender too.
	Broadcast(Plan)
	// Send sends a report to whoever leads.
	Send(Report)
	// Plans returns the channel of broadcasts.
	Plans() <-chan Plan
	// Reports returns a channel of reports, until ctx ends.
	Reports(ctx context.Context) <-chan Report
}

// Run takes part in the fleet until ctx ends. limit returns the limiter's.
func (m *Member) Run(ctx context.Context, link Link, limit func() int) {
	link.Send(m.answer(Plan{}, limit())) // so that a leader speaks up
	defer link.Send(Report{Worker: m.id, Leaving: true})

	var stepDown context.CancelFunc // nil unless it leads
	var heard time.Time
	var leading sync.WaitGroup
	defer leading.Wait()
	silence := time.NewTimer(2*fastest + m.part(2*fastest))
	defer silence.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-silence.C:
			m.answer(Plan{}, 0)
			if stepDown == nil {
				stepDown = m.claim(ctx, link, &leading)
			}
		case p := <-link.Plans():
			if was := m.Plan(); was.Leader != 0 && was.Leader < p.Leader && time.Since(heard) < overdue(was.Period)-deaf/2 {
				continue // a junior, who will soon hear of the senior
			}
			if p.Leader < m.id && stepDown != nil {
				stepDown()
				stepDown = nil
			}
			link.Send(m.answer(p, limit()))
			// The wait is spread, so that few claim the lead before they hear another do so.
			heard = time.Now()
			silence.Reset(overdue(p.Period) + m.part(p.Period+fastest))
		}
	}
}

// part returns a part of d that differs from member to member.
func (m *Member) part(d time.Duration) time.Duration { return seconds(d.Seconds() * fraction(m.id)) }

// claim leads the fleet until it is cancelled.
func (m *Member) claim(ctx context.Context, link Link, wg *sync.WaitGroup) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	wg.Go(func() {
		reports := link.Reports(ctx)
		l := newLeader(m.id, time.Now())
		next := time.NewTimer(0)
		defer next.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case r := <-reports:
				if wait, sooner := l.hear(time.Now(), r); sooner {
					next.Reset(wait)
				}
			case <-next.C:
				p := l.next(time.Now())
				link.Broadcast(p)
				next.Reset(p.Period)
			}
		}
	})
	return cancel
}
