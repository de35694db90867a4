package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// paceMargin is how far under a quota pacing resumes, and its smallest rise. Less wastes less
	// of the quota, and lets jitter pass it.
	paceMargin = 0.015

	// Refusals that have nothing to do with the pace must not cut it for ever. A series of cuts
	// goes no further than deepestCut of where it began. Nearer to 1 gives up on a real quota.
	deepestCut = 0.8

	// Where no burst is allowed, jitter alone has some calls refused at any pace. Up to jitterShare
	// of them does not cut it, and it rises after strictCalm tasks. Less of the first, or more of the
	// second, lets jitter drag the pace down; the reverse is refused more.
	jitterShare = 0.03
	strictCalm  = 100

	// firstStrictRise begins the search for such a quota. Smaller takes longer to find it.
	firstStrictRise = doubling / 4

	// A pace's limit is spareSlots more than twice what it needs, as room for uneven tasks.
	spareSlots = 3

	// A pace is held for at least fewestPaced tasks and round trips. Fewer rises on no evidence.
	fewestPaced = 4
)

// pace spaces the starts of tasks, to keep to a quota of calls a second.
type pace struct {
	rate float64
	step float64       // its latest rise; 0 if it has not risen since a refusal
	base float64       // the rate after the latest refusal
	next float64       // the size of the next rise
	trip time.Duration // of a task, when pacing began

	// A server that refuses the second call of all saves up no burst. So a rate that it has
	// let pass is within its quota, and a late start may not be made up for.
	strict bool
	passed float64 // the latest such rate

	bursts bool    // a rate has passed for a while, on what the server had saved up, and then failed
	least  float64 // the end of the present series of cuts; 0 if there is none
}

func (p *pace) resume(rate float64) {
	p.rate, p.step, p.next = max(rate*(1-2*paceMargin), p.passed), 0, paceMargin
	p.base = p.rate
	if p.strict && p.passed == 0 { // what got through was one at a time, which says little of the quota
		p.next = firstStrictRise
	}
}

// correct lowers the rate after a refusal, given what got through since the one before.
func (p *pace) correct(last result) {
	before, rose := p.rate/math.Exp(p.step), p.step
	p.step, p.next = 0, paceMargin
	switch {
	case rose > 0 && p.strict:
		p.rate, p.passed, p.least = before, before, 0
		p.next = max(rose/4, paceMargin) // the quota may lie well above
	case rose > 0 && p.bursts:
		p.rate, p.least = last.rate*(1-paceMargin), 0
	case rose > 0:
		p.rate, p.least = max(math.Sqrt(last.rate*before), last.rate*(1-paceMargin)), 0
	case p.passed > 0 && !last.wasOftenRefused(): // a call came a little early
		if last.refusedShare > jitterShare {
			p.rate *= 1 - paceMargin
			p.passed = p.rate
		}
	default:
		p.cut(last)
		if p.strict { // a stall of our own looks the same, so be quick to go back
			p.next = max(paceMargin, math.Log(before/p.rate)/2)
		}
	}
	// What got through says little if there was little work.
	p.rate = max(p.rate, p.base/4)
	p.base = p.rate
}

// hasOvershot reports that a refusal now is surely of the latest rise.
func (p *pace) hasOvershot() bool { return p.strict && p.step > 0 }

// cut answers a refusal that no rise explains.
func (p *pace) cut(last result) {
	if p.least == 0 || last.rate < p.rate/2 {
		p.least = deepestCut * last.rate
	}
	if p.rate < p.least {
		p.rate = p.least
	} else {
		p.rate = last.rate * (1 - 2*paceMargin)
	}
	p.bursts = true
	p.passed = min(p.passed, p.rate)
}

// hasHeld reports that the rate has been held for long enough to raise it. The calm is for
// the smallest rise, and bolder ones come sooner.
func (p *pace) hasHeld(o Observation, calm float64) bool {
	if p.strict {
		calm = min(calm, strictCalm)
	}
	tasks := max(fewestPaced, 2*o.Concurrency, min(calm, 2*calmTasks+calm/4)*paceMargin/max(p.step, p.next/2, paceMargin))
	return float64(o.Tasks) >= tasks && o.Elapsed >= fewestPaced*shortestTrip
}

// hasOutrunWork reports that tasks are held back by the limit, which the pace had left room in.
func (p *pace) hasOutrunWork(o Observation) bool {
	return p.hasHeld(o, 0) && o.Bound && o.Concurrency > fullLoad*float64(o.Limit)
}

// decide raises the rate, by twice as much each time that nothing is refused.
func (p *pace) decide(o Observation, calm float64) (Decision, bool) {
	switch {
	case !p.hasHeld(o, calm):
		return Decision{}, false
	case !o.Bound:
		return p.decision("the pace is not holding work back"), true
	}
	p.step, p.next = p.next, min(2*p.next, doubling)
	p.rate *= math.Exp(p.step)
	return p.decision("no refusals"), true
}

func (p *pace) decision(why string) Decision {
	return Decision{
		Limit:  int(2*p.rate*p.trip.Seconds()) + spareSlots,
		Pace:   p.rate,
		Strict: p.strict,
		Reason: fmt.Sprintf("%s; pacing at %.3g a second", why, p.rate),
	}
}
