package service

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// firstLimit is where a server starts. Higher queues less of a cold start, and
	// takes longer to come down on a server that can do one thing at a time.
	firstLimit = 8

	// A round is judged on at least fewest tasks, unless none has ended for stall.
	// Fewer lets uneven times talk the limit down to 1; more climbs slowly.
	fewest = 16
	stall  = 100 * time.Millisecond
)

// prompt shows the default law a server's tasks. Someone is waiting for each, so a
// wrong limit that would cost a job a moment sheds requests, or slows them.
type prompt struct{ law.Law }

func (p prompt) Decide(o law.Observation) (law.Decision, bool) {
	if o.Limit == 0 {
		o.Min = max(o.Min, min(firstLimit, o.Max))
	} else if o.Done > 0 && o.Tasks < fewest && o.Quiet < max(stall, 2*o.Typical) {
		return law.Decision{}, false
	}
	// Now and then the law tries up to eight times its limit, in case a plateau is
	// false, which makes tasks eight times as slow. It forgoes that if the extra
	// tasks would add much to the process's memory, so here they always seem to.
	o.Memory, o.TaskMemory = 0, max(o.TaskMemory, 1)
	return p.Law.Decide(o)
}
