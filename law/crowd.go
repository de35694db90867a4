package law

import (
	"fmt"
	"math"
)

const (
	// strikes is how many slowdowns, each on top of the last, mean that
	// neighbours are competing for the bottleneck. Fewer mistakes a server that
	// changes for a crowd; more lets the contest run longer.
	strikes = 3

	// fade is how many round trips wear a strike off. Longer sees slower
	// contests, and takes more of a server's own changes for one.
	fade = 100

	// truce is how many round trips the law shares before it tries trials again.
	// Longer keeps a crowd calmer, and is slower to see that it has gone.
	truce = 2000
)

// crowd is the state kept for a bottleneck that other limiters share.
//
// There every trial upward wins, by taking from the neighbours, who answer in
// kind. So once latency keeps rising for no cause of its own, the law stops
// its trials and does as TCP does: it grows slowly, and cuts when tasks queue.
type crowd struct {
	anchor  sample  // home, when its latency was last accounted for
	peak    float64 // the highest rate at any anchor
	strikes float64 // fading
	floor   sample  // the quickest that tasks have been since the first strike
	left    float64 // round trips of truce; 0 outside one
	limit   float64
	cuts    int // in a row
}

// watch looks for latency that bought no throughput, and reports whether it
// starts a truce.
func (c *crowd) watch(at sample, beats float64, v noise) bool {
	c.strikes = max(0, c.strikes-beats/fade)
	if c.anchor.tasks == 0 {
		c.anchor, c.peak = at, at.rate
	}
	slower := c.anchor.slowdown(at)
	switch {
	case slower < 0, at.load > 0.5, math.Log(at.rate/c.peak) > max(slower/3, minStep):
		c.anchor, c.peak = at, max(c.peak, at.rate)
	case slower > upset+2*v.between(c.anchor, at):
		if c.strikes == 0 || c.floor.slowdown(c.anchor) < 0 {
			c.floor = c.anchor
		}
		c.anchor = at
		if c.strikes += min(slower/upset, 2); c.strikes >= strikes {
			c.left, c.cuts = truce, 0
		}
	}
	return c.left > 0
}

// share is a round of the truce.
func (k *knee) share(o Observation, m sample) (Decision, bool) {
	c := &k.crowd
	if !m.settled() {
		return Decision{}, false
	}
	k.at = k.at.blend(m, 32/m.n)
	slower := c.floor.slowdown(k.at)
	if c.left -= m.beats; c.left <= 0 {
		c.left, c.strikes, c.anchor = 0, strikes-1, k.at
		k.restart(k.home)
		k.up.step = minStep
		return k.stay("trying whether the neighbours have gone")
	}
	switch {
	case slower > upset && k.home <= o.Min && c.cuts > 24: // the slowdown is there to stay
		c.floor = k.at
	case slower > upset:
		return k.yield(o, slower)
	case slower < 0 && k.at.tasks >= 16:
		c.floor = k.at
	}
	c.cuts = 0
	if o.Bound {
		rise := math.Sqrt(c.limit) / 4
		if slower < minStep { // nothing is queueing
			rise = max(rise, c.limit/8)
		}
		c.limit = min(c.limit+rise, float64(o.Max))
	}
	k.home = int(c.limit)
	return k.stay("sharing with neighbours")
}

func (k *knee) yield(o Observation, slower float64) (Decision, bool) {
	c := &k.crowd
	c.cuts++
	c.limit = max(float64(k.home)*min(0.6, math.Exp(-slower)), float64(o.Min))
	k.move(int(c.limit), sample{})
	return k.stay(fmt.Sprintf("making room for neighbours: tasks are %.1f× slower than they can be", math.Exp(slower)))
}
