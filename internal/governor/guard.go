package governor

import (
	"math"
	"time"
)

const (
	// Levels are read every tightReading while something could run out, and otherwise every
	// idleReading. A reading is made under the limiter's lock; rarer ones miss more peaks.
	tightReading = 2 * time.Millisecond
	idleReading  = 100 * time.Millisecond

	// For tasks that are known to be brief, the guard allows one on each core and reads nothing until
	// firstReading has passed. Longer spares more short jobs that cost, and holds up the law's first rise.
	firstReading = time.Millisecond

	// While memory is short, garbage is sought for collectFor after each task's end. Longer
	// outlasts a slower collector, and spends more CPU when nothing has been freed.
	collectFor = 250 * time.Millisecond
)

// A guard keeps tasks within the things that run out, in two ways. Its ceiling bounds the tasks in
// flight by a forecast of each resource. And since the next tasks may be unlike the last, its
// watch lets only a few start before it looks again. docs/guards.md gives the reasons.
//
// A Host has its own forecast, which takes the place of all that: it can see each
// of a few large processes, where the guard sees only the sum of many small tasks.
type guard struct {
	sensors  Sensors
	host     Host // may be nil
	isServer bool // whose waiting requests hold descriptors too, so holding them back frees none

	forecasts [Resources]forecast
	watch     watch
	trip      trip

	ceiling      int
	reason       string // for a limit that the ceiling holds down
	memory, cost int64  // of the process, and of one task

	trusted int     // tasks that may start before one has ended, whatever they might take
	doubt   float64 // the share that counts of what is only assumed of tasks
	claimed int     // tasks for which room is reserved

	unread   int // the ceiling until the first reading, if that has been put off
	readFrom time.Duration

	readAt, endedAt time.Duration
	most            int // tasks at once since that reading
}

func newGuard(c *Config) guard {
	g := guard{
		sensors: c.Sensors, host: c.Host, isServer: c.Serving, doubt: 1,
		unread: math.MaxInt, readFrom: never, readAt: never, endedAt: never,
		watch: watch{looks: 1, stareEnd: never}, trip: trip{goal: 1},
	}
	if !c.Wary {
		g.trusted = math.MaxInt // until the law has chosen
	}
	for r, p := range policies {
		if c.Max > DefaultMax { // the user knows that tasks are light
			p.least = 0
		}
		g.forecasts[r] = forecast{policy: p, base: math.MaxInt64, belief: p.unknown}
	}
	return g
}

// putOff allows so many tasks with no reading, for a moment.
func (g *guard) putOff(now time.Duration, tasks int) {
	g.readFrom, g.unread, g.reason = now+firstReading, tasks, "starting"
	g.plan()
}

// isBlind reports that no task has yet been seen to end.
func (g *guard) isBlind() bool { return g.trip.proven == 0 }

// admits reports whether one more task may join those running.
func (g *guard) admits(running int) bool { return running < g.ceiling && g.watch.admits(running) }

// started notes the start of a task, and returns the look that it follows.
func (g *guard) started(now time.Duration, running int) (look int) {
	g.most = max(g.most, running)
	return g.watch.started(now)
}

// ended notes that a task has run its course, and reports whether a reading would now tell more.
func (g *guard) ended(now time.Duration) bool {
	g.endedAt, g.watch.glanceEnd, g.doubt = now, now, 1
	g.trip.ended++
	return g.trip.provesMore()
}

// isTight reports whether limit tasks could exhaust something.
func (g *guard) isTight(limit int) bool {
	return limit > g.ceiling/4 || limit >= g.watch.bears || g.host != nil
}

func (g *guard) isStale(now time.Duration, limit int) bool {
	return now-g.readAt >= idleReading || now-g.readAt >= tightReading && g.isTight(limit)
}

// read takes fresh readings, and finds the ceiling.
func (g *guard) read(now time.Duration, running int) {
	if now < g.readFrom {
		return
	}
	g.unread = math.MaxInt
	wasIdle := running == 0 && !g.isBlind() && now-max(g.readAt, g.endedAt) > idleReading
	most := max(g.most, running)
	g.readAt, g.most, g.trip.most = now, running, max(g.trip.most, most)
	var levels [Resources]Level
	if g.host == nil {
		levels, g.watch.queued = g.sensors.Levels()
	}
	for r := range Resources {
		f := &g.forecasts[r]
		if !levels[r].Bounded || r == Descriptors && g.isServer {
			f.Bounded = false
			continue
		}
		f.others = g.sensors.Reserve(r, Claim{}).minus(f.own)
		if isSurprise := f.observe(levels[r], most, g.watch.unseen); isSurprise && r == Memory { // the rest show at once
			g.watch.stareEnd = now + stare
		}
		if wasIdle {
			f.rebase()
		}
	}
	proven, endsEra := g.trip.finish(running)
	g.learn(proven, endsEra)

	m := &g.forecasts[Memory]
	mayHaveShrunk := endsEra && proven >= m.fits(1)
	if m.Bounded && (mayHaveShrunk || m.isShort && now-g.endedAt < collectFor) {
		g.sensors.Collect()
	}
	g.plan()
}

// learn tells the forecasts how many tasks, if any, have now run at once and ended.
func (g *guard) learn(proven int, endsEra bool) {
	for r := range g.forecasts {
		if proven > 0 {
			g.forecasts[r].prove(proven)
		}
		if endsEra {
			g.forecasts[r].age()
		}
	}
}

// plan sets the ceiling and the watch by the resource that would run out first.
func (g *guard) plan() {
	g.ceiling, g.watch.bears = g.unread, g.unread
	if g.host != nil {
		g.ceiling, g.reason = g.host.Room()
		g.memory, g.cost = g.host.Memory()
	}
	for r := range g.forecasts {
		f := &g.forecasts[r]
		if !f.Bounded {
			continue
		}
		fits := f.fits(g.doubt)
		if g.isBlind() {
			fits = max(fits, min(g.trusted, f.fits(0)))
		}
		if fits < g.ceiling {
			g.ceiling, g.reason = fits, f.reason
		}
		g.watch.bears = min(g.watch.bears, f.bears())
	}
	if m := &g.forecasts[Memory]; m.Bounded {
		g.memory, g.cost = m.Used, int64(g.known(m))
	}
}

// known is the cost of a task, leaving out what is only assumed.
func (g *guard) known(f *forecast) float64 {
	if g.isBlind() {
		return f.measured()
	}
	return f.cost()
}

// reserve claims what so many tasks will take, so that other governors don't plan on it.
func (g *guard) reserve(tasks int) {
	g.claimed = 0
	for r := range Resources {
		f := &g.forecasts[r]
		want := f.claim(min(tasks, max(g.ceiling, 1)), g.known(f))
		if want != f.own {
			g.sensors.Reserve(r, want.minus(f.own))
			f.own = want
		}
		if want != (Claim{}) {
			g.claimed = tasks
		}
	}
}

// release gives up the claim for tasks that are no longer to come, once they are half of it.
func (g *guard) release(running int) {
	if g.claimed > 2*running {
		g.reserve(running)
	}
}
