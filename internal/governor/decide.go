package governor

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

// consult shows the round to the law, and applies what it decides.
func (g *Governor) consult(now time.Duration) {
	if g.guard.isStale(now, g.limit) {
		g.read(now)
	}
	typical := g.recent.typical()
	g.round.pass(now, g.active())
	o := g.round.observe(now, now-g.held <= 2*typical)
	o.Limit, o.Min, o.Max = g.limit, g.Min, g.shownCeiling()
	o.MaxSlowdown, o.Finite, o.Batched = g.MaxSlowdown, g.Finite, g.batched
	o.Running, o.Waiting = g.active(), g.waiting
	o.Clock, o.Age, o.Typical, o.Done = g.Epoch+now, now-g.began, typical, g.done
	if g.running > 0 {
		o.Quiet = now - g.progress
	}
	o.CPU, o.Cores = g.cpu.read(now)
	o.Collections = g.cpu.collections
	o.Memory, o.TaskMemory = g.guard.memory, g.guard.cost
	d, ok := g.Law.Decide(o)
	if ok {
		g.apply(now, d)
	}
	if ok || g.limit != g.told { // the guard decides too
		g.tell(o)
	}
}

func (g *Governor) tell(o law.Observation) {
	g.told = g.limit
	if g.Listen != nil {
		d := g.decision
		if d.Limit != g.limit {
			d.Limit, d.Reason = g.limit, g.guard.reason
		}
		g.Listen(o, d)
	}
}

// apply starts a round under d, clamped to sense.
func (g *Governor) apply(now time.Duration, d law.Decision) {
	d.Limit = max(g.Min, min(d.Limit, g.Max))
	if !(d.Pace > 0) || math.IsInf(d.Pace, 1) {
		d.Pace = 0
	}
	if d.Pace != g.decision.Pace {
		g.setting++
		g.reason = d.Reason
	}
	rising, moved := d.Limit > g.decision.Limit, d.Limit != g.decision.Limit
	g.decision = d
	g.round = round{began: now, shownAt: now, busyUntil: now}
	g.cpu.restart(now)
	if rising && (g.guard.isStale(now, d.Limit) || d.Limit > g.guard.ceiling/2 && now > g.guard.readAt) {
		g.guard.read(now, g.running)
	}
	g.enforce(moved)
}

func (g *Governor) ceiling() int { return max(g.Min, min(g.Max, g.guard.ceiling)) }

// enforce sets the limit to the law's, or to what the guard allows if that is less.
func (g *Governor) enforce(decided bool) {
	limit, reason := g.decision.Limit, g.decision.Reason
	if ceiling := g.ceiling(); ceiling < limit {
		limit, reason = ceiling, g.guard.reason
	}
	if g.running > 0 || g.waiting > 0 {
		g.guard.reserve(min(g.excused+limit, g.running+g.waiting))
	}
	if limit == g.limit {
		return
	}
	// The first tasks to end are worth measuring under any limit. And the guard's
	// ceiling flutters with each reading, which must not void every measurement.
	flutter := !decided && limit > g.limit-g.limit/8 && limit < g.limit+g.limit/8
	if !g.guard.isBlind() && !flutter {
		g.setting++
	}
	g.limit, g.reason = limit, reason
}
