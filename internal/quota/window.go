package quota

import (
	"math"
	"time"
)

const (
	// rounding is how far apart two answers may put the same reset, since they give whole seconds.
	rounding = 1500 * time.Millisecond

	// Unseen calls count caution times over while there is time to hear from them, so fewer
	// are in flight as the quota nears its end. Less overshoots when other clients speed up.
	caution = 2

	// At most mostNeed of a window is left to others. Less is overshot by more clients.
	mostNeed = 0.1

	// A window that ends with under scarceShare left is scarce, and the next is spread out.
	// More spreads out calls that had no need of it.
	scarceShare = 0.25

	// It is spread over spreadShare of its time, since its end is known only roughly. A client that
	// seems to be alone spreads it over at most leastSpread, in which any others show themselves.
	// Others show as a cost above sharedCost.
	spreadShare = 0.8
	leastSpread = 4 * time.Second
	sharedCost  = 1.1
)

// A window is a quota that comes back all at once, at its reset. Calls go at full speed until
// it runs out. After that they are spread out, so that it does not all go to the quickest client.
type window struct {
	size, left float64 // as the call seen found them
	seen       int
	cost       cost

	isShared, wasShared bool    // this window, and the one before, fell by more than one a call
	ours                float64 // less the calls so far, the least that ours alone could leave

	reset    time.Time
	supposed bool          // no answer has yet told of this window
	isScarce bool          // the one before was all but used up
	period   time.Duration // the longest time to a reset that has been seen
	gain     float64       // what comes back at each
	trip     time.Duration // of the call seen
	ahead    time.Duration // the time to the reset, when left was known
}

func (w *window) read(r Reading, call Mark, t traffic, now time.Time) {
	first := w.size == 0
	w.size = max(w.size, r.Limit, r.Remaining+1)
	w.period, w.gain = max(w.period, r.Reset), w.size
	if r.Period > w.period+rounding { // it may come back in parts
		w.gain = max(1, w.size*w.period.Seconds()/r.Period.Seconds())
	}
	reset, calls, rose := now.Add(r.Reset), call.calls-w.seen, r.Remaining > w.left
	later := reset.Sub(w.reset)
	isSame := !first && !w.supposed && later.Abs() < rounding && (!rose || later < w.period/2)
	switch {
	case first:
		w.cost = guess(1, calls)
	case isSame:
		// Calls overtake each other, so the least figure is the latest,
		// and resets are rounded up, so the earliest is the nearest.
		r.Remaining, reset = min(r.Remaining, w.left), w.reset.Add(min(later, 0))
		if w.left > 0 {
			w.cost.add(w.left-r.Remaining, max(calls, 0))
		}
	case calls <= 0:
		return
	case w.supposed && !rose:
		w.cost.add(w.left-r.Remaining, calls)
	case rose && !w.supposed:
		w.isScarce = w.left < scarceShare*w.size
	}
	if !isSame && (!w.supposed || rose) {
		w.open(r.Remaining, t)
	}
	w.isShared = w.isShared || r.Remaining < w.ours-float64(t.calls)
	w.left, w.seen, w.reset, w.supposed = r.Remaining, max(w.seen, call.calls), reset, false
	w.trip, w.ahead = now.Sub(call.time), r.Reset
}

// each is what a call costs. The order of a burst's answers can make the measure of that
// seem high, so it is believed only once the quota has fallen by more than our calls.
func (w *window) each() float64 {
	if w.isShared || w.wasShared {
		return w.cost.each()
	}
	return 1
}

// open begins to look for other clients in a new window.
func (w *window) open(left float64, t traffic) {
	w.isShared, w.wasShared, w.ours = false, w.isShared, left+float64(t.calls-t.inFlight)
}

// renew supposes that the quota has come back, once its reset has passed.
func (w *window) renew(t traffic, now time.Time) {
	passed := int64(now.Sub(w.reset)/w.period) + 1
	w.isScarce = passed == 1 && w.left < scarceShare*w.size
	w.left = min(w.size, w.left+float64(passed)*w.gain)
	w.reset, w.seen, w.supposed = w.reset.Add(time.Duration(passed*int64(w.period))), t.calls, true
	w.ahead = w.period
	w.open(w.left, t)
}

func (w *window) wait(t traffic, now time.Time) time.Duration {
	if !now.Before(w.reset) {
		w.renew(t, now)
	}
	if w.trip > w.period {
		return 0 // its news is always of a window that has gone
	}
	each, toReset := w.each(), w.reset.Sub(now)
	unseen := float64(t.calls-w.seen) * each
	if toReset > caution*w.trip {
		unseen *= caution
	}
	if !w.supposed { // any of them may have been overtaken by the call seen
		unseen = max(unseen, float64(t.inFlight)*each)
	}
	left := w.left - unseen
	if w.isScarce && each >= sharedCost { // others go on spending, and most of it early
		left = min(left, w.left*math.Pow(toReset.Seconds()/w.ahead.Seconds(), 2))
	}
	if left < w.need() {
		return toReset
	}
	if !w.isScarce {
		return 0
	}
	// To space calls by their cost would keep each client to the share that it has. The root
	// of the cost favours those that have less, and so evens the shares out.
	gap := seconds(spreadShare * w.reset.Sub(t.time).Seconds() * math.Sqrt(each) / w.left)
	if each < sharedCost {
		gap = min(gap, seconds(leastSpread.Seconds()/w.size))
	}
	return min(max(t.time.Add(gap-timerSlack).Sub(now), 0), toReset)
}

// need is what must be left for a call to go. It is bounded, or a client that got little of a
// shared quota would find its calls dear, and so get less still.
func (w *window) need() float64 { return max(1, math.Round(min(w.each(), mostNeed*w.size))) }

func (w *window) leastWait(now time.Time) time.Duration {
	if w.left >= w.need() {
		return 0
	}
	return w.reset.Sub(now)
}

func (w *window) interval() time.Duration { return seconds(w.period.Seconds() / w.gain) }
func (w *window) isLow() bool             { return w.left < w.each() }

// settle stops counting calls that brought no news, or the quota's end would go unused.
func (w *window) settle(t traffic) { w.seen = t.calls }
