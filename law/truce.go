package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// chime is the least round trips between joint cuts. Fewer keeps the queue
	// shorter, and spends more time under the knee.
	chime = 8

	// jointCut is their size, and the move in latency that is answered with one.
	// Smaller is lost in noise; larger wastes capacity.
	jointCut = 0.25

	// firstTruce is how many round trips the law shares before it checks for itself
	// that the crowd is still there. Each check sets off a short contest, and until
	// one is made a lone limiter runs a few percent slow.
	firstTruce = 1000

	// probation is how many round trips a truce must last to be believed. Longer
	// frees more lone limiters from a false one, and breaks up more true ones.
	probation = 100
)

// A truce replaces trials while neighbours share the bottleneck.
//
// A cut there loses unless all make it at once. So the law cuts at moments that
// all can see: when the wall clock passes a round number, and when latency moves.
// It keeps the part of a cut that latency followed, and in between it grows by
// small steps. Those are relatively larger for a small limit, so shares even out.
type truce struct {
	left, length float64 // in round trips; none are left outside a truce

	limit             float64 // home, with the fraction that small steps need
	cut               float64 // the step being tried; 0 between cuts
	first, mark, last sample  // as it began, at the latest cut, and in the latest round
	idle              float64 // chimes in a row at which latency stood still
	chimed            bool
	seen              time.Duration // the wall clock at the last look
}

func (k *knee) callTruce(o Observation, m sample) (Decision, bool) {
	length := max(2*k.truce.length, firstTruce)
	k.truce = truce{left: length, length: length, limit: float64(min(k.home, o.Limit)), first: m, last: m}
	return k.yield(o, m, jointCut, "latency keeps moving: there may be neighbours")
}

// chimes reports whether the wall clock has just passed a multiple of the
// period. Periods are powers of two, so limiters that differ on the round trip
// still share the rarer one's moments.
func (t *truce) chimes(now time.Duration) bool {
	period := time.Duration(math.Exp2(math.Ceil(math.Log2(chime * t.last.beat * float64(time.Second)))))
	passed := t.seen != 0 && now/period != t.seen/period
	t.seen = now
	return passed
}

// share is the law during a truce.
func (k *knee) share(o Observation, m sample) (Decision, bool) {
	t := &k.truce
	if t.chimes(o.Clock) && t.cut == 0 {
		t.chimed = true
		return k.yield(o, t.last, jointCut, "trying a cut together with any neighbours")
	}
	if m.tasks == 0 || !m.settled() {
		return wait()
	}
	slower, chance := t.mark.slowdown(m), 2*noise(0).between(t.mark, m)
	if t.chimed {
		if t.idle++; math.Abs(slower) > max(jointCut/4, chance) {
			t.idle = 0
		}
	}
	t.left, t.last, t.chimed = t.left-m.beats, m, false
	k.crowd.known = k.crowd.known || t.length-t.left > probation

	reason := fmt.Sprintf("sharing with neighbours; latency changed %.2f×", math.Exp(slower))
	switch {
	case !k.crowd.known && m.rate*math.Exp(t.cut) < 0.4*t.first.rate && t.first.slowdown(m) < -math.Ln2:
		// Had there been neighbours, their cuts would have made up for ours.
		t.limit, t.cut, t.length = t.limit*t.first.rate/m.rate, 0, t.length/2
		return k.endTruce(o)
	case t.idle > 5 || t.left <= 0:
		return k.endTruce(o)
	case t.cut > 0 && -slower > max(0.4*t.cut, chance):
		return k.yield(o, m, -1.5*slower, reason)
	case math.Abs(slower) > max(jointCut, chance) && (t.cut == 0 || slower > 0):
		t.idle = 0
		return k.yield(o, m, math.Abs(slower), reason)
	case t.cut > 0:
		t.limit *= math.Exp(clamp(t.cut+slower, 0, t.cut))
		t.cut, t.mark = 0, m
	case o.Bound: // faster while cuts find no queue
		t.limit += min(math.Sqrt(t.limit)/8*math.Exp2(t.idle), t.limit/2)
	}
	return k.hold(o, reason)
}

// yield tries a cut from where m was measured.
func (k *knee) yield(o Observation, m sample, cut float64, reason string) (Decision, bool) {
	t := &k.truce
	t.cut, t.mark = clamp(cut, jointCut, 1), m
	t.limit *= math.Exp(-t.cut)
	return k.hold(o, reason)
}

func (k *knee) hold(o Observation, reason string) (Decision, bool) {
	k.truce.limit = clamp(k.truce.limit, float64(o.Min), float64(o.Max))
	k.home = int(math.Round(k.truce.limit))
	return k.stay(reason)
}

// endTruce goes back to trials, gently, and one strike from another truce.
func (k *knee) endTruce(o Observation) (Decision, bool) {
	k.restart(clamp(int(math.Round(k.truce.limit*math.Exp(k.truce.cut))), o.Min, o.Max))
	k.truce.left, k.up.step = 0, minStep
	k.crowd.heard, k.crowd.strikes = k.crowd.heard[:0], 0.8
	return k.stay("no longer sharing with neighbours")
}
