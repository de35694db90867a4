package governor

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

// An insistent governor lets stuck tasks be joined by more than the guard allows, but slowly,
// since very slow tasks look just the same. Less of any of these breaks a deadlock sooner, and
// overruns the room by more when there is none.
const (
	// Tasks are not taken for a deadlock until none has ended for twice their usual time, or for longestWait.
	longestWait = 30 * time.Second

	// What the guard only assumes of tasks then counts for half after doubtHalved, for a third after twice that, and so on.
	doubtHalved = 25 * time.Millisecond

	// What it has measured is passed every passEvery, by one task and one part in passParts.
	passEvery = time.Second
	passParts = 64
)

// While something could run out, ticks come patrolsPerTask times in the length of a task, to catch what
// it holds for only a part of that. Otherwise they come every longestPatrol. More of them use more CPU.
const (
	patrolsPerTask = 8
	longestPatrol  = 10 * time.Millisecond
)

// fits reports whether the guard lets a task start, or is overruled.
func (g *Governor) fits() bool {
	return g.running < max(g.Min, g.stuck.passed) || g.guard.admits(g.running)
}

// look lets the guard see what the latest tasks have taken, if it must and can.
func (g *Governor) look(now time.Duration) {
	if w := &g.guard.watch; w.needsLook(g.running) && now >= w.lookAt() {
		g.read(now)
		w.looked(now, g.running)
	}
}

// read takes fresh readings, and obeys them.
func (g *Governor) read(now time.Duration) {
	g.guard.read(now, g.running)
	g.enforce(false)
}

// patrol is the longest time between ticks while tasks are ending.
func (g *Governor) patrol() time.Duration {
	if g.Host == nil && g.guard.isTight(g.limit) {
		return min(g.Typical()/patrolsPerTask, longestPatrol)
	}
	return longestPatrol
}

// insist makes room for more tasks beside those that are stuck.
func (g *Governor) insist(now time.Duration) {
	quiet := now - g.progress
	if quiet < min(2*g.Typical(), longestWait) {
		return
	}
	g.guard.doubt = float64(doubtHalved) / float64(doubtHalved+quiet)
	g.read(now)
	if s := &g.stuck; !g.fits() && min(quiet, now-s.passedAt) >= passEvery {
		s.passed, s.passedAt = g.running+1+g.running/passParts, now
	}
}

// shownCeiling is the ceiling as the law sees it. In the first round trip the guard
// assumes the worst, and a law that settled under that would have to climb from there.
func (g *Governor) shownCeiling() int {
	if g.guard.trip.number == 0 && g.Host == nil {
		return max(g.ceiling(), min(g.Max, law.Guess))
	}
	return g.ceiling()
}
