package law

import "time"

// Someone is waiting for each of a server's tasks, so a wrong limit that would cost
// a job a moment sheds requests, or slows them.
const (
	// awaitedLimit is where a server starts. Higher queues less of a cold start, and
	// takes longer to come down on a server that can do one thing at a time.
	awaitedLimit = 8

	// A round is judged on at least fewest tasks, unless they have stalled. Fewer
	// lets uneven times talk the limit down to 1; more climbs slowly.
	fewest = 16

	// noticeable is a wait that a client notices. Higher queues a cold start for longer.
	noticeable = 100 * time.Millisecond
)

func tooFewAwaited(o Observation) bool {
	return o.Awaited && o.Done > 0 && o.Tasks < fewest && o.Quiet < max(noticeable, 2*o.Typical)
}

// highest is the most that the next limit may be. Smaller steps overshoot less, and
// a server's quick tasks can afford them.
func highest(o Observation) int {
	if o.Awaited && o.Typical < noticeable {
		return min(o.Max, 2*o.Limit)
	}
	return o.Max
}
