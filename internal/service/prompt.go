package service

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// firstLimit is where a server starts. Higher queues less of a cold start, and
	// takes longer to come down on a server that can do one thing at a time.
	firstLimit = 8

	// A round is judged on at least fewest tasks, unless they have stalled. Fewer
	// lets uneven times talk the limit down to 1; more climbs slowly.
	fewest = 16

	// slow is a wait that a client notices. Higher queues a cold start for longer.
	slow = 100 * time.Millisecond
)

// prompt shows the default law a server's tasks. Someone is waiting for each, so a
// wrong limit that would cost a job a moment sheds requests, or slows them.
type prompt struct{ law.Law }

func (p prompt) Decide(o law.Observation) (law.Decision, bool) {
	switch {
	case o.Limit == 0:
		o.Min = max(o.Min, min(firstLimit, o.Max))
	case o.Done > 0 && o.Tasks < fewest && o.Quiet < max(slow, 2*o.Typical):
		return law.Decision{}, false
	case o.Typical < slow: // smaller steps overshoot less, and quick tasks can afford them
		o.Max = min(o.Max, 2*o.Limit)
	}
	o.Awaited = true
	return p.Law.Decide(o)
}
