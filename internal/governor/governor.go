// Package governor decides when a task may start.
//
// It meters tasks, shows the figures to a law, and applies the law's decisions
// within the bounds of its guard and of pacing. Time is an argument and there is no
// lock or goroutine, so the simulator drives the very code that limiters run.
package governor

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

// DefaultMax is the ceiling when the user sets none. It is below the 10,000
// threads that are fatal to a Go program, since a task may block a thread.
const DefaultMax = 8192

// Config sets up a Governor.
type Config struct {
	Law      law.Law
	Min, Max int
	Rate     Rate // the zero value for none
	Sensors  Sensors
	Host     Host          // if it is set, it is read in place of Sensors
	Epoch    time.Duration // the Unix time at which the governor's time is 0

	// Insistent promises that tasks which wait for each other all get to run,
	// past the limit, and slowly past the guard, if they must.
	Insistent bool

	// Computing says that the tasks have been too quick to wait for anything.
	Computing bool

	// These are passed to the law, in each [law.Observation].
	MaxSlowdown float64
	Finite      bool

	// Serving says that the tasks are a server's requests.
	Serving bool

	// Wary makes the guard doubt even the law's first limit, which is
	// otherwise taken as the user's own choice.
	Wary bool

	// Listen, if it is set, is told of each decision as it was applied.
	Listen func(law.Observation, law.Decision)
}

// A Governor is not safe for concurrent use.
type Governor struct {
	Config
	decision law.Decision // within Min and Max
	limit    int          // and within the guard's ceiling
	reason   string       // why the limit last moved
	setting  int

	running, waiting int
	excused          int // of those running, the ones that do not count against the limit
	done             int64
	batched          int64 // of those items, the ones that went in another's call
	failed, refused  int64
	told             int // the limit that Listen last heard of
	began            time.Duration
	progress         time.Duration // when a task last ended, or the first began
	held             time.Duration // when work was last held back
	recent           recent

	untimed untimed
	round   round
	cpu     cpuMeter
	guard   guard
	pacer   pacer
	stuck   stuck
	pile    pile

	metronome metronome
}

// New returns a governor at its law's first limit.
func New(now time.Duration, c Config) *Governor {
	g := &Governor{Config: c, began: now, progress: now, held: never, metronome: newMetronome(c.Rate)}
	g.pacer.next, g.pacer.paused, g.stuck.passedAt = never, never, never
	g.cpu.sensor = c.Sensors
	if c.Host != nil {
		g.cpu.sensor = c.Host
	}
	g.guard = newGuard(&c)
	o := law.Observation{Min: c.Min, Clock: c.Epoch + now, MaxSlowdown: c.MaxSlowdown, Finite: c.Finite}
	_, o.Cores = g.cpu.read(now)
	if c.Computing {
		o.CPU = 1
	}
	if c.Computing && !c.Wary && c.Host == nil {
		g.guard.putOff(now, int(math.Ceil(o.Cores)))
	}
	g.guard.read(now, 0)
	o.Max = g.ceiling()
	d, _ := c.Law.Decide(o)
	g.guard.trusted = min(g.guard.trusted, d.Limit)
	g.guard.plan()
	g.apply(now, d)
	g.tell(o)
	return g
}

// never is a time before all others, with room for arithmetic.
const never = math.MinInt64 / 2

// Limit is the most tasks that may now be in flight.
func (g *Governor) Limit() int { return g.limit }

// Pace is the most tasks that may start in a second, or 0.
func (g *Governor) Pace() float64 { return g.decision.Pace }

// Reason says why the limit last moved.
func (g *Governor) Reason() string { return g.reason }

// Running is the number of tasks in flight.
func (g *Governor) Running() int { return g.running }

// Counts are the items that have succeeded and failed, and the attempts refused.
func (g *Governor) Counts() (succeeded, failed, refused int64) { return g.done, g.failed, g.refused }

// CountRefusal adds to Counts a refusal that says nothing about the load.
func (g *Governor) CountRefusal() { g.refused++ }

// Typical is how long recent tasks took.
func (g *Governor) Typical() time.Duration { return g.recent.typical() }

// Interval is the time between starts while tasks wait, going by recent ones.
func (g *Governor) Interval() time.Duration {
	return max(g.Typical()/time.Duration(g.limit), gap(g.decision.Pace), g.metronome.gap)
}

// Roomy reports whether the guard would allow twice the tasks in flight.
func (g *Governor) Roomy() bool { return g.guard.readAt == never || g.guard.ceiling/2 > g.running }

// Bears is how many tasks the room could bear, if they all turned out to be large.
func (g *Governor) Bears() int { return g.guard.watch.bears }

// Admits reports whether a task may start.
func (g *Governor) Admits(now time.Duration) bool {
	g.look(now)
	g.pile.expire(now)
	return g.hasRoom() && g.Lends(now)
}

// Lends reports whether a task may start in the slot of another.
func (g *Governor) Lends(now time.Duration) bool { return now >= g.nextStart() }

func (g *Governor) hasRoom() bool {
	return (g.isUnderLimit() || g.stuck.burst > 0) && (g.running < g.Max || g.Insistent) && g.fits()
}

// Hold notes how many tasks were left waiting once all that could start had.
func (g *Governor) Hold(now time.Duration, waiting int) {
	g.catchUp(now)
	g.waiting = waiting
	g.noteHeld(now)
	if waiting == 0 {
		g.stuck.burst = 0
		g.guard.release(g.running)
	}
}

// Deny notes that a task was turned away rather than left to wait. Nothing
// calls Tick for such a task, so Deny does when one is due.
func (g *Governor) Deny(now time.Duration) {
	g.catchUp(now)
	g.held = now
	if now >= g.Wake(g.round.shownAt) {
		g.waiting = 1
		g.Tick(now)
		g.Hold(now, 0)
	}
}

// Start notes the start of a task that Admits allowed.
func (g *Governor) Start(now time.Duration) Task {
	g.catchUp(now)
	if g.running == 0 {
		if g.waiting == 0 {
			g.began += now - g.progress // idle time is no part of its age
		}
		g.progress = now
		if now-g.guard.readAt > idleReading {
			g.read(now)
		}
	}
	g.round.pass(now, g.active())
	g.running++
	g.stuck.burst = max(g.stuck.burst-1, 0)
	t := g.note(now)
	t.look = g.guard.started(now, g.running)
	return t
}

// Borrow notes the start of a task that Lends allowed. It is measured like any
// other, but adds nothing to the tasks in flight.
func (g *Governor) Borrow(now time.Duration) Task {
	t := g.note(now)
	t.borrowed = true
	return t
}

// Bequeath passes the slot of a task that is about to end to its borrower.
func (g *Governor) Bequeath(now time.Duration, lender, borrower *Task) {
	g.recount(now, borrower, func() { borrower.borrowed, borrower.stalls = lender.borrowed, lender.stalls })
	g.recount(now, lender, func() { lender.borrowed = true })
	borrower.look, lender.look = lender.look, 0
}

func (g *Governor) note(now time.Duration) Task {
	g.pacer.started(now, g.decision.Pace, g.decision.Strict)
	g.metronome.started(now)
	met := g.active()
	return Task{
		start: now, done: g.done, met: met, setting: g.setting, stalls: g.stuck.stalls,
		full: g.isFull(met),
	}
}

// End notes the end of a task. It reports whether the task was refused under a
// limit that has now been lowered, which makes the refusal the law's own doing.
func (g *Governor) End(now time.Duration, t Task, r Result) (probing bool) {
	g.round.pass(now, g.active())
	if !t.borrowed {
		g.running--
	}
	if g.isExcused(&t) {
		g.excused--
		g.stuck.passed = 0
	}
	g.guard.watch.left(t.look)
	g.progress = now
	g.noteHeld(now)
	items, lost := max(r.Items, 1), 0
	if r.Outcome != Succeeded {
		lost = 1
		if r.Whole {
			lost = items
		}
	}
	g.done += int64(items - lost)
	if r.Whole && lost == 0 {
		g.batched += int64(items - 1)
	}

	switch r.Outcome {
	case Refused:
		g.round.refused++
		g.refused++
		g.untimed.left = 0
		g.consult(now)
		probing = t.met > g.limit
		if probing {
			r.RetryAfter = 0 // the lower limit answers it; the item itself still waits
		}
		g.pacer.refused(now, r.RetryAfter, g.decision.Pace, g.running == 0)
	case Succeeded, Failed:
		g.failed += int64(lost)
		blamed := r.Outcome == Failed && !t.hasLeft && g.blamePile(now, t.start)
		if t.untimed || blamed && !r.Exhausted {
			break
		}
		took := t.Age(now)
		g.recent.add(took)
		g.untimed.allow(took)
		if g.guard.ended(now) {
			g.read(now)
		}
		g.pacer.served()
		if r.Atypical && r.Outcome == Succeeded {
			break
		}
		g.round.tallyOf(t, g.setting).add(t, took, items, lost, g.done-t.done)
		g.round.ended++
		g.round.exhausted = g.round.exhausted || r.Exhausted
		if g.round.due(now, g.limit) {
			g.consult(now)
		}
	case Cancelled:
	}
	return probing
}

// Tick lets the governor act when no task ends. Call it at the time Wake gives.
func (g *Governor) Tick(now time.Duration) {
	g.noteHeld(now)
	g.consult(now)
	if g.Insistent && g.waiting > 0 && g.stuck.check(now, g.progress, g.Typical(), g.running) {
		g.excused = g.running
		g.insist(now)
	}
}

// Wake is when Tick is next needed, if tasks are waiting. Ticks thin out as a
// stall lasts, so that waiting costs next to nothing.
func (g *Governor) Wake(now time.Duration) time.Duration {
	wait := max(time.Millisecond, min((now-g.began)/2, g.patrol()), (now-g.progress)/4)
	if w := &g.guard.watch; w.needsLook(g.running) && w.lookAt() > now {
		wait = min(wait, w.lookAt()-now)
	}
	if g.Insistent {
		wait = min(wait, stuckAfter/4)
	}
	if next := g.nextStart(); next > now {
		if g.running == 0 {
			return next
		}
		return min(now+wait, next)
	}
	return now + wait
}
