package scale

import "math"

const (
	// headroom is how many times more workers are kept than a shared bottleneck needs. They
	// show at once when it eases. Fewer hide that in noise; more cost worker-hours.
	headroom = 1.35

	// same is the share within which two rates count as equal. Less takes noise for
	// a bottleneck, and it must be under what headroom and probe change.
	same = 0.12
)

// A curve is the fleet's throughput against its size: a line that rises by each
// for every worker, up to a ceiling.
type curve struct {
	each    float64 // 0 until it is measured
	sure    bool    // each was measured below the ceiling
	ceiling float64 // 0 until one is met
	slots   float64 // jobs that a busy worker holds

	last, anchor point // the latest, and the one that a change in size is judged against
}

func (c *curve) learn(p point) {
	if near(p.workers, c.last.workers, 0.1) && near(p.rate, c.last.rate, 2*same) {
		p.rate = (p.rate + c.last.rate) / 2 // or noise would start and stop workers
	}
	small, large := p, p
	switch resized := !near(p.workers, c.anchor.workers, 0.2); {
	case resized && c.anchor.workers > p.workers:
		large, c.anchor = c.anchor, p
	case resized && c.anchor.workers > 0:
		small, c.anchor = c.anchor, p
	case resized || near(p.workers, c.anchor.workers, 0.02):
		c.anchor = p
	}
	c.last, c.slots = p, p.running/p.workers

	switch {
	case small.rate < (1-same)*large.rate || small.workers < 1.5: // the smaller fleet had room to spare
		c.each, c.sure = small.each(), true
	case small.each() > (1+same)*c.each:
		c.each, c.sure = small.each(), false
	}
	switch {
	case large.each() < (1-same)*c.each:
		c.ceiling = max(small.rate, large.rate)
	case p.rate > (1+same)*c.ceiling: // it has eased, by how much we can't tell
		c.ceiling *= 2
	}
}

// useful is the most workers that add throughput.
func (c *curve) useful() float64 {
	if c.ceiling == 0 {
		return math.Inf(1)
	}
	return headroom * c.ceiling / c.each
}

// holding is how many workers it takes to hold some running jobs.
func (c *curve) holding(running int) float64 { return float64(running) / max(c.slots, 1) }
