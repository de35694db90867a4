package governor

import "time"

// Leave notes that a task has begun to wait for something that is no part of its work. Until
// it returns it does not count against the limit, and its time stands still. A task of several
// goroutines may leave more than once.
func (g *Governor) Leave(now time.Duration, t *Task) {
	g.recount(now, t, func() {
		if t.waits == 0 {
			t.left = now
		}
		t.waits++
		t.hasLeft = true
	})
	g.pile.reached(g.excused)
}

// Return undoes one Leave.
func (g *Governor) Return(now time.Duration, t *Task) {
	g.recount(now, t, func() {
		t.waits--
		if t.waits == 0 {
			t.start += now - t.left
		}
	})
	// Its work may all be yet to come, so it is credited to the setting in force now.
	t.setting, t.met, t.done = g.setting, max(g.active(), 1), g.done
	t.full = g.isFull(t.met)
}

// recount keeps the number of excused tasks right, across a change to t.
func (g *Governor) recount(now time.Duration, t *Task, change func()) {
	g.round.pass(now, g.active())
	was := g.isExcused(t)
	change()
	switch is := g.isExcused(t); {
	case is && !was:
		g.excused++
	case was && !is:
		g.excused--
	}
}

func (g *Governor) isExcused(t *Task) bool {
	return !t.borrowed && (t.waits > 0 || t.stalls != g.stuck.stalls)
}

// active is the tasks in flight that count against the limit.
func (g *Governor) active() int { return g.running - g.excused }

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
