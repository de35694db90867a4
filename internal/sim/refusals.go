package sim

import (
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// Cap refuses a job while Max others are on the rest of the route.
type Cap struct {
	passive
	Max    int
	Fails  bool // with a plain error, in place of a refusal
	inside int
}

func (c *Cap) arrive(w *World, j *Job) {
	if c.inside >= c.Max {
		j.refuse(w, 0)
		if c.Fails {
			j.result.Outcome = governor.Failed
		}
		return
	}
	c.inside++
	j.held = c
	w.schedule(0, j)
}

// Bucket is a quota of Rate jobs a second that saves up to Burst.
type Bucket struct {
	passive
	Rate, Burst float64
	spent       float64
	updated     time.Duration
}

func (b *Bucket) arrive(w *World, j *Job) {
	b.spent = max(0, b.spent-b.Rate*(w.now-b.updated).Seconds())
	b.updated = w.now
	if b.spent+1 > b.Burst {
		j.refuse(w, 0)
		return
	}
	b.spent++
	w.schedule(0, j)
}

// Window is a quota of Jobs in each Period. If Tells, a refusal says when the next begins.
type Window struct {
	passive
	Jobs   int
	Period time.Duration
	Tells  bool
	ends   time.Duration
	used   int
}

func (q *Window) arrive(w *World, j *Job) {
	if w.now >= q.ends {
		q.ends, q.used = w.now.Truncate(q.Period)+q.Period, 0
	}
	q.used++
	switch {
	case q.used <= q.Jobs:
		w.schedule(0, j)
	case q.Tells:
		j.refuse(w, q.ends-w.now)
	default:
		j.refuse(w, 0)
	}
}
