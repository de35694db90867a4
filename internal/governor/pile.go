package governor

import "time"

const (
	// pileErrors in a row, with the pile at its height and growing no more, are blamed on it. As many
	// under its bound clear it. Fewer loses fewer items, and takes more steady errors for a shortage.
	pileErrors = 8

	// A pile is kept one part in pileMargin under that height, for pileHold. Less of either
	// lets more tasks make way, and loses items more often.
	pileMargin = 8
	pileHold   = time.Minute
)

// A pile is the tasks that are away. Each may hold something scarce, such as a connection to a
// database, and the law can't help when that runs out, since its limit does not count them.
type pile struct {
	height  int // the most there have been
	errors  int // since the height or the bound changed
	bound   int // on all tasks in flight, or 0
	boundAt time.Duration
}

func (p *pile) reached(away int) {
	if p.bound == 0 && away > p.height {
		p.height, p.errors = away, 0
	}
}

// failed notes the error of a task that had not been away, with so many that are.
func (p *pile) failed(now, started time.Duration, away int) {
	under := p.height - p.height/pileMargin
	if p.bound == 0 && away >= max(under, 1) || p.bound > 0 && started > p.boundAt {
		p.errors++
	}
	switch {
	case p.errors < pileErrors:
	case p.bound == 0:
		p.bound, p.boundAt, p.errors = under, now, 0
	default: // the bound did not stop them
		*p = pile{height: away}
	}
}

func (p *pile) expire(now time.Duration) {
	if p.bound > 0 && now-p.boundAt >= pileHold {
		*p = pile{}
	}
}

// blamePile reports whether the error of a task that was never away is for the pile to judge. The law
// would see too large a share of errors, while the tasks that will succeed beside them are away.
func (g *Governor) blamePile(now, started time.Duration) bool {
	if g.pile.bound == 0 && min(g.excused, g.pile.height) <= g.active() {
		return false
	}
	g.pile.failed(now, started, g.excused)
	return true
}

func (g *Governor) isUnderLimit() bool {
	return g.active() < g.limit && (g.pile.bound == 0 || g.running < max(g.pile.bound, g.limit))
}
