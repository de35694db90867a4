package site

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// forgetAfter is how long a hint outlasts the last call. Longer spares rare calls a cold
	// start, and trusts staler news of the server.
	forgetAfter = 2 * time.Minute

	// A call that ran more tasks at once than an earlier one did harm if they were slower by the square root of
	// that, and by callNoise more. One that ran no more must be slower by overloaded. Less of either takes
	// calls whose work differs for an overload; more lets a short call overload a server.
	callNoise  = 1.1
	overloaded = 2

	// coldLimit is where the law starts with no hint.
	coldLimit = 2

	// Until a knee has been met, the calls together may start with untestedRoom times the most that they
	// have had. Less holds back the calls at each new peak.
	untestedRoom = 2

	// After harm the hint is not raised for a number of calls, which grows by holdGrowth each time up to
	// longestHold. Fewer finds new capacity sooner, and harms a small server more often.
	holdGrowth  = 4
	longestHold = 64
)

// An outcome is how a call went.
type outcome struct {
	at      time.Duration // the clock when it ended
	tasks   int
	trip    time.Duration // their typical time
	wave    int           // how many started before any had ended
	limit   int           // its last
	total   int           // that, times the calls there were when it was set
	metKnee bool          // the server was seen to be full
}

// A hint is where the next call should start.
type hint struct {
	outcome                // of the last call, but for the limit and total, which are what is advised
	baseline       outcome // the latest call that ran no more at once than those since
	hold, nextHold int
}

func (h *hint) isFresh(now time.Duration) bool { return h.tasks > 0 && now-h.at < forgetAfter }

// isTelling is false after a call that was over before its limit mattered.
func (h *hint) isTelling() bool { return h.metKnee || h.limit > coldLimit }

// share is the limit for one of so many calls, which has so many tasks.
func (h *hint) share(calls, tasks int) int {
	total := h.total
	if !h.metKnee {
		total *= untestedRoom
	}
	share := min(max(total/calls, 1), max(h.limit, law.Guess))
	if tasks <= law.Guess && !h.metKnee { // a guessed pool would run them all, and nothing says not to
		return max(share, min(h.limit, law.Guess))
	}
	return share
}

// learn takes the law's last limit for the hint. A call may end before the law has judged
// that limit, so the next call's times judge it.
func (h *hint) learn(o outcome) {
	last := *h
	if !last.isFresh(o.at) {
		last = hint{outcome: o, baseline: o}
	}
	next := hint{outcome: o, baseline: last.baseline, hold: max(last.hold-1, 0), nextHold: last.nextHold}
	if o.wave <= max(last.baseline.wave, law.Guess) {
		next.baseline = o
	}
	most := o.limit
	switch {
	case o.isSlowerThan(last.baseline):
		most = max(o.wave/2, law.Guess)
		next.hold = max(last.nextHold, 1)
		next.nextHold = min(holdGrowth*next.hold, longestHold)
	case last.hold > 0:
		most = max(last.limit, law.Guess)
	case !o.metKnee:
		next.total = max(o.total, last.total)
	}
	if o.metKnee && last.metKnee { // it may have ended in the middle of a leap or a dip
		most = min(int(math.Round(math.Sqrt(float64(o.limit)*float64(last.limit)))), max(most, last.limit))
	}
	if most != o.limit {
		next.limit, next.total = most, o.total*most/o.limit
	}
	// A call that was never held back has not shown that the knee is gone.
	next.metKnee = o.metKnee || last.metKnee && o.limit <= last.limit
	*h = next
}

func (o outcome) isSlowerThan(last outcome) bool {
	bound := float64(overloaded)
	if o.wave > last.wave {
		bound = callNoise * math.Sqrt(float64(o.wave)/float64(last.wave))
	}
	return o.wave > law.Guess && o.trip.Seconds() > bound*last.trip.Seconds()
}

// A ceiling is the limit to which something that ran out brought a call down. That error may have
// ended the call, so later ones do not try for more.
type ceiling struct {
	limit int
	at    time.Duration
}

// lower goes back to before the latest leap. If only a few tasks were running, others used it all up.
func (c *ceiling) lower(o law.Observation, limit int) {
	if o.Running > coldLimit {
		*c = ceiling{min(limit, max(o.Limit/2, law.Guess)), o.Clock}
	}
}

func (c *ceiling) holds(now time.Duration) bool { return c.limit > 0 && now-c.at < forgetAfter }
