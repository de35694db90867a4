package quota

import (
	"math"
	"time"
)

const (
	// usualRefill is the seconds in which an empty bucket is taken to fill until a server
	// says. An error in it is made up for by the same error in the cost.
	usualRefill = 60

	// steepness is how many times over the gap between calls grows by a factor of e as a
	// bucket empties. More leaves less of it unused, and less room for surprises.
	steepness = 30

	// The gap is longest while reserveShare of the bucket is still left. Less is refused more where
	// costs are uneven. It is the same for all clients, since any difference would skew their shares.
	reserveShare = 0.08

	// Until a call's cost is measured, a bucket is taken to hold at least fewestCalls.
	// Fewer slows the first calls to a bucket that others have drained.
	fewestCalls = 20

	// refillMemory is the weight that older readings keep in the rate of refill.
	refillMemory = 0.95
)

// A bucket is a quota that comes back bit by bit.
//
// Calls are spaced more widely as it empties. Every client sees the same level and goes by
// the same curve, so they settle at equal rates with no need to know of each other.
type bucket struct {
	size, level float64 // as the call seen found them
	seen        Mark
	cost        cost

	missing, toFill float64 // sums over recent readings, the second in seconds
}

// refill is what comes back in a second.
func (b *bucket) refill() float64 {
	if b.toFill == 0 {
		return b.size / usualRefill
	}
	return b.missing / b.toFill
}

func (b *bucket) read(r Reading, call Mark, _ traffic, _ time.Time) {
	first := b.size == 0
	b.size = max(b.size, r.Limit, r.Remaining, 1)
	if r.Limit > r.Remaining && r.Reset > 0 {
		b.missing = refillMemory*b.missing + r.Limit - r.Remaining
		b.toFill = refillMemory*b.toFill + r.Reset.Seconds()
	}
	calls, apart := call.calls-b.seen.calls, call.time.Sub(b.seen.time)
	switch {
	case first:
		b.cost = guess(min((b.size-r.Remaining)/float64(calls), b.size/fewestCalls), calls)
	case calls <= 0:
		// A later call has been answered, but this one may have reached the server after it.
		level := min(b.level, r.Remaining+b.refill()*max(-apart.Seconds(), 0))
		b.cost.add(b.level-level, 0)
		b.level = level
		return
	case apart < burstTime && r.Remaining > b.level+b.refill()*burstTime.Seconds()+b.cost.each():
		b.cost.add(0, calls) // it overtook the call seen, whose level is therefore the later
		b.seen.calls = call.calls
		return
	default:
		room := b.size - b.level + float64(calls-1)*b.cost.each()
		refilled := max(0, min(b.refill()*apart.Seconds(), room))
		b.cost.fade(refilled / b.size) // or a client that gets few calls would be slow to get more
		b.cost.add(b.level+refilled-r.Remaining, calls)
	}
	b.level, b.seen = r.Remaining, call
}

// after predicts the level just after the latest call began.
func (b *bucket) after(t traffic) float64 {
	// A full bucket stops filling, so a long lull before the unseen calls can't all have gone to them.
	refilled := min(b.refill()*t.time.Sub(b.seen.time).Seconds(), 1.5*b.size-b.level)
	unseen := float64(t.calls-b.seen.calls+min(b.seen.burst, t.inFlight)) * b.cost.each()
	return max(-b.size, min(b.level+refilled-unseen, b.size))
}

func (b *bucket) wait(t traffic, now time.Time) time.Duration {
	refill, since := b.refill(), now.Sub(t.time).Seconds()
	spare := b.after(t) + refill*since - min(b.cost.each()+reserveShare*b.size, b.size)

	// The gap that is due shrinks as the bucket fills, so search for when it has passed.
	fillTime := b.size / refill
	isDue := func(wait float64) bool {
		share := (spare + refill*wait) / b.size
		return share >= 0 && since+wait+timerSlack.Seconds() >= fillTime*math.Exp(-steepness*share)
	}
	if isDue(0) {
		return 0
	}
	early, late := 0.0, 3*fillTime
	for late-early > timerSlack.Seconds() && late-early > late/1000 {
		if middle := (early + late) / 2; isDue(middle) {
			late = middle
		} else {
			early = middle
		}
	}
	return seconds(late)
}

func (b *bucket) leastWait(now time.Time) time.Duration { return b.wait(traffic{Mark: b.seen}, now) }
func (b *bucket) interval() time.Duration               { return seconds(b.cost.each() / b.refill()) }

func (b *bucket) settle(t traffic) { b.level, b.seen = b.after(t), Mark{calls: t.calls, time: t.time} }

// isLow allows for a call that costs several times the mean.
func (b *bucket) isLow() bool { return b.level < max(b.size/10, min(4*b.cost.each(), b.size/2), 1) }
