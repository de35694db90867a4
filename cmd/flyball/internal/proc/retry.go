package proc

import (
	"context"
	"time"

	"github.com/flyball-go/flyball"
)

// An Outcome is how one attempt at a job went.
type Outcome struct {
	// Err is nil on success. If it is [Scarce], or flyball.Overloaded, fewer jobs
	// run and [Slot.Run] tries this one again.
	Err error

	Untimed bool // it was cut short or held up, so its time says nothing of the load
	Again   bool // try again at once, whatever Err is
}

// refused reports whether the other side was too busy. A shortage is no refusal:
// the law might answer that with pacing.
func (o Outcome) refused() bool { return flyball.IsOverloaded(o.Err) && !Scarce(o.Err) }

// A Task is a job as [Slot.Run] sees it. Only Attempt must be set.
type Task struct {
	Attempt func(*Slot) Outcome

	// Requeued is called when the job begins to wait for another slot.
	Requeued func()

	// Exhausted is called when the job has been refused as often as the library
	// retries an item. It reports whether to begin again.
	Exhausted func(refusals int) (again bool)
}

// Run makes attempts at t until it has ended: the first in s, and each other in a
// new slot. It releases them all. It fails as [Pool.Acquire] does, with t unfinished.
func (s *Slot) Run(ctx context.Context, t Task) error {
	for refusals := 0; ; {
		o := t.Attempt(s)
		backoff, again := s.end(o, refusals+1)
		if o.refused() {
			refusals++
			if !again && t.Exhausted != nil {
				again, refusals = t.Exhausted(refusals), 0
			}
		}
		if !again && !o.Again && !Scarce(o.Err) {
			return nil
		}
		if t.Requeued != nil {
			t.Requeued()
		}
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
		}
		next, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		s = next
	}
}
