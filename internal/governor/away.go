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
