package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// strikes is how many unexplained slowdowns raise the suspicion of a crowd.
	// Fewer costs a lone limiter needless cuts; more lets a contest run longer.
	strikes = 1.6

	// fade is how many round trips wear a strike off. Longer sees slower
	// contests, and takes more of a server's own changes for one.
	fade = 300

	// chime is the least round trips between joint cuts. Fewer keeps the queue
	// shorter, and spends more time under the knee.
	chime = 8

	// jointCut is their size. Smaller is lost in noise; larger wastes capacity.
	jointCut = 0.45

	// truce is how many round trips the law shares before it checks for itself
	// that the crowd is still there. Each check sets off a short contest.
	truce = 1000
)

// crowd is the state kept for a bottleneck that other limiters share.
//
// There every trial upward wins, by taking from the neighbours, who answer in
// kind; and every trial downward loses, unless all make it at once. So when
// latency keeps rising and buys nothing, the law stops its own trials. It grows
// by small steps, and tries a cut whenever the wall clock passes a round number,
// as its neighbours do. Together they see the knee that none could see alone.
type crowd struct {
	anchor  sample  // home, when its latency was last accounted for
	peak    float64 // the highest rate at any anchor
	strikes float64

	left  float64       // round trips of truce; 0 outside one
	limit float64       // home, with the fraction that small steps need
	cut   float64       // the step being tried; 0 between cuts
	alone int           // cuts in a row that did nothing for latency
	seen  time.Duration // the wall clock at the last look
}

// watch looks for latency that bought no throughput, and may start a truce.
func (c *crowd) watch(at sample, beats float64) bool {
	c.strikes = max(0, c.strikes-beats/fade)
	if c.anchor.tasks == 0 {
		c.anchor, c.peak = at, at.rate
	}
	slower := c.anchor.slowdown(at)
	switch {
	case slower < 0, at.load > 0.5, c.anchor.glance, math.Log(at.rate/c.peak) > max(slower/2, minStep):
		c.anchor, c.peak = at, max(c.peak, at.rate)
	case slower > upset+3*noise(0).between(c.anchor, at): // learnt noise would include the contest itself
		c.anchor = at
		if c.strikes += min(slower/upset, 1.5); c.strikes >= strikes {
			c.left, c.limit, c.cut, c.alone, c.seen = truce, 0, 0, 0, 0
		}
	}
	return c.left > 0
}

// contests is told whether latency moved during the cut that answered a slowdown.
// It reports whether taking the room back would only feed a contest.
func (c *crowd) contests(moved bool) bool {
	if !moved { // the change is the server's own, and is over
		c.anchor = sample{}
	}
	return moved && c.strikes > 0
}

const suspicion = "latency keeps rising: there may be neighbours"

// chimes reports whether the wall clock has just passed a multiple of the
// period. Periods are powers of two, so limiters that differ on the round trip
// still share the rarer one's moments.
func (c *crowd) chimes(now time.Duration, beat float64) bool {
	period := time.Duration(math.Exp2(math.Ceil(math.Log2(chime * max(beat, minBeat.Seconds()) * float64(time.Second)))))
	passed := c.seen != 0 && now/period != c.seen/period
	c.seen = now
	return passed
}

// share is the law during a truce.
func (k *knee) share(o Observation, m sample) (Decision, bool) {
	c := &k.crowd
	c.limit = clamp(c.limit, float64(k.home), float64(k.home)+0.99)
	if c.chimes(o.Clock, k.at.beat) && c.cut == 0 && k.at.tasks > 0 {
		return k.cutWithCrowd(o, jointCut)
	}
	if !m.settled() {
		return wait()
	}
	c.left -= m.beats
	if cut := c.cut; cut > 0 && k.at.tasks > 0 {
		c.cut = 0
		return k.judgeCut(o, m, cut)
	}
	k.move(k.home, k.at.blend(m, 16/m.n))
	if c.left <= 0 || c.alone >= 3 {
		c.left, c.strikes, c.anchor = 0, strikes-1, k.at
		k.restart(k.home)
		k.up.step = minStep
		return k.stay("no longer sharing with neighbours")
	}
	if o.Bound {
		c.limit = min(c.limit+math.Sqrt(c.limit)/8, float64(o.Max))
	}
	k.home = int(c.limit)
	return k.stay("sharing with neighbours")
}

func (k *knee) cutWithCrowd(o Observation, step float64) (Decision, bool) {
	k.crowd.cut = step
	return Decision{Limit: max(int(k.crowd.limit*math.Exp(-step)), o.Min), Reason: "trying a cut together with any neighbours"}, true
}

// judgeCut keeps a joint cut that took latency down nearly as far as the load.
func (k *knee) judgeCut(o Observation, m sample, step float64) (Decision, bool) {
	c := &k.crowd
	fall := -k.at.slowdown(m)
	reason := fmt.Sprintf("a joint cut made tasks %.2f× as quick", math.Exp(fall))
	chance := 2 * noise(0).between(k.at, m)
	if c.alone++; math.Abs(fall) > max(step/8, chance) {
		c.alone = 0
	}
	if fall < max(step/2, chance) && fall > -max(step/3, 2*chance) { // a rise means a newcomer, who needs the room
		return k.stay(reason)
	}
	c.limit = max(c.limit*math.Exp(-step), float64(o.Min))
	k.move(int(c.limit), m)
	if fall > 0.85*step {
		return k.cutWithCrowd(o, min(1.5*step, maxStep))
	}
	return k.stay(reason)
}
