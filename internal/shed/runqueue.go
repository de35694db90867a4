package shed

import "time"

// The cores are overloaded once the wait for one has been over minStarved, and it and the
// calls running have grown by starvedGrowth in each of starvedTurns turns, to minCrowd
// calls. Less of any takes a hiccup, or other work in the process, for overload.
const (
	minStarved    = 15 * time.Millisecond
	starvedGrowth = 1.4
	starvedTurns  = 2
	minCrowd      = 6
)

// A runQueue follows calls' long waits for a core, which a watch would see too late. Long
// computations share the cores, so none of them ends for a while. And a connection's reader
// waits its turn too, so its calls come in ever larger bursts, each of which drains.
type runQueue struct {
	first *call         // of the present run of long waits
	last  time.Duration // when the latest ended
	turns int           // in which they have grown

	turnEnd time.Duration // calls that started before then waited in one turn of the scheduler
	longest time.Duration // wait, in the last turn that counted
	crowd   int           // calls running, then
}

// see notes that c has waited until now, and reports whether the cores are overloaded.
func (q *runQueue) see(c *call, now time.Duration) bool {
	waited := now - c.started
	switch {
	case q.first == nil || c.started-q.last > q.longest:
		*q = runQueue{first: c, turnEnd: now, longest: waited, crowd: c.metAll}
	case c.started <= q.turnEnd:
		q.longest, q.crowd = max(q.longest, waited), max(q.crowd, c.metAll)
	case float64(waited) > starvedGrowth*float64(q.longest) && float64(c.metAll) > starvedGrowth*float64(q.crowd):
		q.turns++
		q.turnEnd, q.longest, q.crowd = now, waited, c.metAll
	}
	q.last = now
	return q.turns >= starvedTurns && c.metAll >= minCrowd
}
