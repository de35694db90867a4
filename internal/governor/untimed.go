package governor

import "time"

const (
	// After a task quicker than fleeting, up to untimedRun more may skip the
	// clock, which costs more than all the rest of an admission. A longer run
	// saves little more, and is later to notice that tasks have slowed.
	fleeting   = 2 * time.Microsecond
	untimedRun = 15

	// A task quicker than brief takes about as long as waking a waiter does.
	brief = 20 * time.Microsecond
)

type untimed struct {
	left   int
	brief  bool
	behind bool // tasks have started or ended since the clock was last read
}

func (u *untimed) allow(took time.Duration) {
	u.brief = took > 0 && took < brief
	u.left = 0
	if took > 0 && took < fleeting {
		u.left = untimedRun
	}
}

// Brief reports whether a slot is likely to be free sooner than a waiter could be woken.
func (g *Governor) Brief() bool { return g.untimed.brief }

// MayStartUntimed is Admits without the time, for a task that would teach the law
// nothing: it follows fleeting ones, and leaves the limit slack.
func (g *Governor) MayStartUntimed() bool {
	isSpaced := g.decision.Pace > 0 || g.Rate.N > 0 || g.pacer.next > g.progress
	return g.untimed.left > 0 && g.running+1 < g.limit && g.fits() && !isSpaced
}

// StartUntimed is Start for a task that MayStartUntimed allowed.
func (g *Governor) StartUntimed() Task {
	g.untimed.left--
	g.untimed.behind = true
	g.running++
	return Task{met: g.running, stalls: g.stuck.stalls, untimed: true}
}

// MayEndUntimed reports whether t started untimed, and nothing waits for its end.
func (g *Governor) MayEndUntimed(t *Task) bool {
	return t.untimed && !g.isExcused(t) && g.waiting == 0 && (g.running > 1 || g.guard.claimed == 0)
}

// EndUntimed is End for the success of a task that MayEndUntimed allowed.
func (g *Governor) EndUntimed() {
	g.untimed.behind = true
	g.running--
	g.done++
}

// catchUp keeps a run of untimed tasks from passing for a stall.
func (g *Governor) catchUp(now time.Duration) {
	if g.untimed.behind {
		g.untimed.behind, g.progress = false, now
	}
}
