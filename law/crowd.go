package law

import (
	"cmp"
	"math"
	"slices"
)

const (
	// stir is the least change in latency that is put down to others, while there
	// is little queue. Lower finds neighbours sooner, and takes hiccups for them.
	stir = 0.1

	// Latency wanders by itself when tasks are uneven: by up to wander times their
	// standard deviation. Less takes heavy tails for neighbours; more is deaf to both.
	wander = 0.7

	// fade is how many round trips wear a strike off. Longer sees slower contests,
	// and takes more of a server's own changes for one.
	fade = 200

	// swollen is the slowdown, about threefold, at which a first truce is called.
	// Lower ends a contest sooner, and slows a lone limiter whose server's latency drifts.
	swollen = 1.1

	// waryStep bounds a rise just after a strike. Larger follows a server's own
	// change sooner, and lets a contest run further before it is seen.
	waryStep = 0.4
)

// crowd listens for other limiters on the same bottleneck.
//
// Among them every trial upward wins, by taking from the neighbours, who answer
// in kind, and the queue grows without end. The sign of it is latency that keeps
// moving in ways that our own limit does not explain. Each such move is a strike.
// One may be the server's own doing; a second, over a queue, starts a truce.
type crowd struct {
	heard    []sample // the latest rounds, if they agree with each other
	unloaded float64  // seconds that a task surely takes less than with no queue; 0 at first
	queue    float64  // how much slower tasks are than that
	spread   float64  // of recent rounds, since one of a few tasks may show little
	strikes  float64
	known    bool // a truce has passed its probation
}

func (c *crowd) wary() bool { return c.strikes > 0.85 && c.queue > swollen/4 }

// bound lowers the bound on unloaded latency, allowing for m having been lucky.
func (c *crowd) bound(m sample) {
	if most := math.Exp(m.logs + math.Sqrt(m.spread) + 0.4/math.Sqrt(m.tasks)); m.tasks > 0 {
		c.unloaded = min(cmp.Or(c.unloaded, most), most)
	}
}

// expect keeps the sample that the rounds after a slowdown will be compared with.
func (c *crowd) expect(usual sample) {
	if len(c.heard) == 0 && c.strikes == 0 {
		c.heard = append(c.heard, usual)
	}
}

// listen takes a settled round, and reports whether to call a truce. A fresh
// round is known to have begun after the latest change.
func (c *crowd) listen(m, home sample, fresh bool) bool {
	c.strikes = max(0, c.strikes-m.beats/fade)
	c.bound(m)
	usual := c.spread
	c.spread += (m.spread - usual) / 4
	if m.load > 0.5 || m.failed == 1 { // our own CPU, or a timeout, sets the latency
		c.heard = c.heard[:0]
		return false
	}
	c.queue = min(m.logs, home.logs) - math.Log(c.unloaded)
	least := stir
	if c.queue > swollen/2 { // there is now less to lose by a mistake
		least /= 4
	}
	for _, h := range c.heard {
		chance := max(2*(1/h.tasks+1/m.tasks), least/stir*2.5*noise(0).between(h, m)) // a few tasks hide their spread
		if move := unexplained(h, m); move > least+chance+wander*math.Sqrt(max(usual, min(h.spread, m.spread))) {
			c.heard, c.strikes = c.heard[:0], min(c.strikes+1, 2)
			if fresh || m.spread < move*move/4 { // a round that spans the move would count it twice
				c.heard = append(c.heard, m)
			}
			return c.strikes > 1.3 && (c.queue > swollen || c.known && c.queue > 0)
		}
	}
	c.heard = append(slices.Delete(c.heard, 0, max(len(c.heard)-3, 0)), m)
	return false
}

// unexplained is how far latency moved beyond anything that the change in our own
// load could do: from nothing, to a little over its square on a thrashing server.
func unexplained(before, after sample) float64 {
	most, slower := 2.2*math.Log(after.n/before.n), before.slowdown(after)
	return math.Abs(slower - clamp(slower, min(0, most), max(0, most)))
}
