package quota

import (
	"cmp"
	"math"
	"time"
)

const (
	// rounding is how far apart two answers may put the same reset, since they give whole seconds.
	rounding = 1500 * time.Millisecond

	// Unseen calls count caution times over while there is time to hear from them, so fewer
	// are in flight as the quota nears its end. Less overshoots when calls overtake each other.
	caution = 2
)

// A window is a quota that comes back all at once, at its reset.
type window struct {
	size, left float64 // as the call seen found them
	seen       int
	cost       cost

	reset    time.Time
	supposed bool          // no answer has yet told of this window
	period   time.Duration // the longest time to a reset that has been seen
	gain     float64       // what comes back at each
	trip     time.Duration // of the call seen
}

func (w *window) read(r Reading, call Mark, now time.Time) {
	first := w.size == 0
	w.size = max(w.size, r.Limit, r.Remaining+1)
	w.period, w.gain = max(w.period, r.Reset), w.size
	if r.Period > w.period { // it may come back in parts
		w.gain = max(1, w.size*w.period.Seconds()/r.Period.Seconds())
	}
	reset := now.Add(r.Reset)
	isSame := !first && !w.supposed && reset.Sub(w.reset).Abs() < rounding && r.Remaining <= w.left
	switch calls := call.Calls - w.seen; {
	case first:
		w.cost = guess(1)
	case calls <= 0:
		if isSame {
			w.left = r.Remaining // it began earlier, but arrived later
		}
		return
	case isSame:
		w.cost.add(w.left-r.Remaining, calls)
	}
	if !isSame || reset.Before(w.reset) { // each is rounded up, so the earliest is the nearest
		w.reset = reset
	}
	w.left, w.seen, w.supposed, w.trip = r.Remaining, call.Calls, false, now.Sub(call.Time)
}

func (w *window) wait(latest Mark, now time.Time) time.Duration {
	if w.trip > w.period {
		return 0 // its news is always of a window that has gone
	}
	if !now.Before(w.reset) {
		passed := now.Sub(w.reset)/cmp.Or(w.period, time.Second) + 1
		w.left = min(w.size, w.left+float64(passed)*w.gain)
		w.reset, w.seen, w.supposed = w.reset.Add(passed*w.period), latest.Calls, true //nolint:durationcheck // passed is a count
	}
	each := max(w.cost.each(), 1)
	unseen := float64(latest.Calls-w.seen) * each
	if w.reset.Sub(now) > caution*w.trip {
		unseen *= caution
	}
	// Clients that share a quota each leave some of its end to the others. One that left
	// its whole cost would do so sooner the less it got, and starve.
	if w.left-unseen >= math.Floor(math.Sqrt(min(each, w.size))) {
		return 0
	}
	return w.reset.Sub(now)
}

func (w *window) leastWait(now time.Time) time.Duration { return w.wait(Mark{Calls: w.seen}, now) }
func (w *window) interval() time.Duration               { return seconds(w.period.Seconds() / w.gain) }
func (w *window) isLow() bool                           { return w.left < 1 }

// settle stops counting calls that brought no news, or the quota's end would go unused.
func (w *window) settle(latest Mark) { w.seen = latest.Calls }
