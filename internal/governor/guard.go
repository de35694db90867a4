package governor

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// Levels are read every tightReading while something could run out, and otherwise every
	// idleReading. A reading is made under the limiter's lock; rarer ones miss more peaks.
	tightReading = 2 * time.Millisecond
	idleReading  = 100 * time.Millisecond

	// New tasks have a glance to show what they take before more follow them, unless a task ends first,
	// and after a surprise they have a stare. Longer catches tasks that are slower to allocate, and
	// starts tasks more slowly when room is short.
	glance = 200 * time.Microsecond
	stare  = 20 * time.Millisecond

	// A peak is remembered for one or two eras, each of tripsPerEra round trips. More is safer
	// with tasks whose use swings, and slower to notice that tasks have become smaller.
	tripsPerEra = 4
)

// A guard keeps tasks within the things that run out, in two ways. Its ceiling bounds the tasks in
// flight by what such tasks have taken. And since the next ones may be different, it lets only
// as many start as the room could bear if they were large, and then looks again.
//
// A Host has its own forecast, which takes the place of all that: it can see each
// of a few large processes, where the guard sees only the sum of many small tasks.
type guard struct {
	sensors   Sensors
	host      Host // may be nil
	isServer  bool // whose waiting requests hold descriptors too, so holding them back frees none
	forecasts [Resources]forecast

	ceiling      int
	reason       string  // for a limit that the ceiling holds down
	memory, cost int64   // of the process, and of one task
	trusted      int     // see trust
	doubt        float64 // the share that counts of what is only assumed of tasks

	readAt, endedAt time.Duration
	most            int // tasks at once since that reading
	trip            trip
	proven          int // the highest goal that was reached
	trips           int

	unseen, bears       int // running tasks that began after the last look, and how many there may be
	queued, behind      int // goroutines waiting to run, and the earlier tasks that may be among them
	looks               int
	glanceEnd, stareEnd time.Duration
	isReserving         bool
}

// A trip is a round trip of the tasks: it lasts until as many have ended as ran at once in the
// last. After a rise its goal gets there by doubling, so that the first to end are learnt from.
type trip struct {
	ended, goal int
	most        int // tasks at once
}

func newGuard(c *Config) guard {
	g := guard{sensors: c.Sensors, host: c.Host, isServer: c.Awaited, doubt: 1, looks: 1, readAt: never, endedAt: never, stareEnd: never}
	g.trip.goal = 1
	for r, p := range policies {
		if c.Max > DefaultMax { // the user knows that tasks are light
			p.least = 0
		}
		g.forecasts[r] = forecast{policy: p, base: math.MaxInt64, belief: p.unknown}
	}
	return g
}

// trust lets so many tasks start before one has ended, whatever they might take.
func (g *guard) trust(now time.Duration, tasks int) {
	g.trusted = tasks
	g.plan(now)
}

// started notes the start of a task, and returns the look that it follows.
func (g *guard) started(now time.Duration, running int) (look int) {
	if g.unseen == 0 {
		g.glanceEnd = now + glance
	}
	g.most = max(g.most, running)
	g.unseen++
	return g.looks
}

// left notes that a task which followed a look has given up its slot.
func (g *guard) left(look int) {
	if look == g.looks {
		g.unseen--
	}
}

// ended notes that a task has run its course, and reports whether a reading would now tell more.
func (g *guard) ended(now time.Duration) bool {
	g.endedAt, g.glanceEnd, g.doubt = now, now, 1
	g.trip.ended++
	return g.trip.ended >= g.trip.goal && g.trip.goal > g.proven+g.proven/8
}

// isTight reports whether limit tasks could exhaust something.
func (g *guard) isTight(limit int) bool {
	return limit > g.ceiling/4 || limit >= g.bears || g.host != nil
}

func (g *guard) isStale(now time.Duration, limit int) bool {
	return now-g.readAt >= idleReading || now-g.readAt >= tightReading && g.isTight(limit)
}

// admits reports whether one more task may join those running.
func (g *guard) admits(running int) bool { return running < g.ceiling && g.doubted(running) < g.bears }

// isUnsure reports whether no more tasks may start until a look.
func (g *guard) isUnsure(running int) bool { return g.doubted(running) >= max(g.bears, 1) }

// doubted is the tasks that may have yet to show what they take. Waiting for those that are
// behind idles no core, but other goroutines may be what fills them, so the guess is exempt.
func (g *guard) doubted(running int) int {
	if running < law.Guess {
		return g.unseen
	}
	return g.unseen + g.behind
}

// read takes fresh readings, and finds the ceiling.
func (g *guard) read(now time.Duration, running int) {
	wasIdle := running == 0 && g.proven > 0 && now-max(g.readAt, g.endedAt) > idleReading
	most := max(g.most, running)
	g.readAt, g.most, g.trip.most = now, running, max(g.trip.most, most)
	var levels [Resources]Level
	if g.host == nil {
		levels, g.queued = g.sensors.Levels()
	}
	for r := range Resources {
		f := &g.forecasts[r]
		if !levels[r].Bounded || r == Descriptors && g.isServer {
			f.Bounded = false
			continue
		}
		f.others = g.sensors.Reserve(r, Claim{}).minus(f.own)
		if f.observe(levels[r], most, g.unseen) {
			g.stareEnd = now + stare
		}
		if wasIdle {
			f.rebase()
		}
	}
	g.learn(running)
	g.plan(now)
}

// learn ends the trip, if it is over.
func (g *guard) learn(running int) {
	t := &g.trip
	if t.ended < min(t.goal, tripsPerEra*(running+1)) { // it need not outlast a fall
		return
	}
	g.proven = max(g.proven, t.goal)
	for r := range g.forecasts {
		g.forecasts[r].prove(min(t.ended, t.goal))
	}
	if t.ended >= t.goal && t.goal < t.most-t.most/8 {
		t.goal = min(2*t.ended, t.most)
		return
	}
	most := max(min(t.most, 2*t.ended), 1)
	*t = trip{goal: most, most: running}
	if g.trips++; g.trips%tripsPerEra != 0 {
		return
	}
	if m := &g.forecasts[Memory]; m.Bounded && most >= m.fits(1) { // the tasks may have become smaller
		g.sensors.Collect()
	}
	for r := range g.forecasts {
		g.forecasts[r].age()
	}
}

// plan sets the ceiling by the resource that would run out first.
func (g *guard) plan(now time.Duration) {
	g.ceiling, g.bears = math.MaxInt, math.MaxInt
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
		if g.proven == 0 {
			fits = max(fits, min(g.trusted, f.fits(0)))
		}
		if fits < g.ceiling {
			g.ceiling, g.reason = fits, f.reason
		}
		g.bears = min(g.bears, f.bears())
	}
	if m := &g.forecasts[Memory]; m.Bounded {
		g.memory, g.cost = m.Used, int64(g.known(m))
		if m.isShort && now-g.endedAt < 2*idleReading {
			g.sensors.Collect()
		}
	}
}

// known is the cost of a task, leaving out what is only assumed.
func (g *guard) known(f *forecast) float64 {
	if g.proven == 0 {
		return f.measured()
	}
	return f.cost()
}

// lookAt is when the tasks that have started will have had their turn to run.
func (g *guard) lookAt() time.Duration { return max(g.glanceEnd, g.stareEnd) }

// look is read, at that time or later.
func (g *guard) look(now time.Duration, running int) {
	g.read(now, running)
	if now >= g.stareEnd {
		g.unseen, g.behind, g.glanceEnd = 0, min(g.unseen+g.behind, g.queued, running), now+glance
		g.looks++
	}
}

// reserve claims what so many tasks will take, so that other governors don't plan on it.
func (g *guard) reserve(tasks int) {
	if tasks == 0 && !g.isReserving {
		return
	}
	g.isReserving = false
	for r := range Resources {
		f := &g.forecasts[r]
		want := f.claim(min(tasks, max(g.ceiling, 1)), g.known(f))
		if want != f.own {
			g.sensors.Reserve(r, want.minus(f.own))
			f.own = want
		}
		g.isReserving = g.isReserving || want != Claim{}
	}
}
