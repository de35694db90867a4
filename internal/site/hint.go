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

	// A call that ran more tasks at once than the last did harm if they were slower by the square root of
	// that, and by callNoise more. One that ran no more must be slower by overloaded. Less of either takes
	// calls whose work differs for an overload; more lets a short call overload a server.
	callNoise  = 1.1
	overloaded = 2

	// After harm the hint is not raised for a number of calls, which grows by holdGrowth each time up to
	// longestHold. Fewer finds new capacity sooner, and harms a small server more often.
	holdGrowth  = 4
	longestHold = 64
)

// An outcome is how a call went.
type outcome struct {
	at     time.Duration // the clock when it ended
	tasks  int
	trip   time.Duration // their mean time
	peak   int           // the most that ran at once
	limit  int           // its last
	total  int           // that, times the calls there were when it was set
	wasCut bool          // the law lowered the limit, so it has met a knee
}

// A hint is where the next call should start.
type hint struct {
	outcome        // of the last call, but for the limit and total, which are what is advised
	hold, nextHold int
}

func (h *hint) isFresh(now time.Duration) bool { return h.tasks > 0 && now-h.at < forgetAfter }

// share is the limit for one of so many calls, which has so many tasks.
func (h *hint) share(calls, tasks int) int {
	share := min(max(h.total/calls, 1), max(h.limit, law.Guess))
	if tasks <= law.Guess && !h.wasCut { // a guessed pool would run them all, and nothing says not to
		return max(share, min(h.limit, law.Guess))
	}
	return share
}

// learn takes the law's last limit for the hint. A call may end before the law has judged
// that limit, so the next call's times judge it.
func (h *hint) learn(o outcome) {
	last := *h
	if !last.isFresh(o.at) {
		last = hint{outcome: o}
	}
	next := hint{outcome: o, hold: max(last.hold-1, 0), nextHold: last.nextHold}
	most := o.limit
	switch {
	case o.isSlowerThan(last.outcome):
		most = max(min(last.peak, o.peak/2), law.Guess)
		next.hold = max(last.nextHold, 1)
		next.nextHold = min(holdGrowth*next.hold, longestHold)
	case last.hold > 0:
		most = max(last.limit, law.Guess)
	case !o.wasCut:
		next.total = max(o.total, last.total)
	}
	if most < o.limit {
		next.limit, next.total = most, o.total*most/o.limit
	}
	// A call that was never held back has not shown that the knee is gone.
	next.wasCut = o.wasCut || last.wasCut && o.limit <= last.limit
	*h = next
}

func (o outcome) isSlowerThan(last outcome) bool {
	bound := float64(overloaded)
	if o.peak > last.peak {
		bound = callNoise * math.Sqrt(float64(o.peak)/float64(last.peak))
	}
	return o.peak > law.Guess && o.trip.Seconds() > bound*last.trip.Seconds()
}
