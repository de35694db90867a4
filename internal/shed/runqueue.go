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

	began, ended time.Duration // the first wait of the last turn of the scheduler that counted
	longest      time.Duration // wait, in that turn
	crowd        int           // calls running, then
}

// see notes that c has waited until now, and reports whether the cores are overloaded.
func (q *runQueue) see(c *call, now time.Duration) bool {
	waited := now - c.started
	switch {
	case q.first == nil || c.started-q.last > q.longest:
		*q = runQueue{first: c, began: c.started, ended: now, longest: waited, crowd: c.metAll}
	case c.started-q.began < minStarved/4: // it came in the same burst
		q.longest, q.crowd = max(q.longest, waited), max(q.crowd, c.metAll)
	case c.started < q.ended:
	case float64(waited) > starvedGrowth*float64(q.longest) && float64(c.metAll) > starvedGrowth*float64(q.crowd):
		q.turns++
		q.began, q.ended, q.longest, q.crowd = c.started, now, waited, c.metAll
	}
	q.last = now
	return q.turns >= starvedTurns && c.metAll >= minCrowd
}
