package law

import (
	"math"
	"time"
)

const (
	// Latency follows a cut if it falls by followShare of the step, or by clearFall. Less takes
	// a soft knee for a standing queue; more misses one when some limiters do not join the dip.
	followShare = 0.5
	clearFall   = 0.2

	// newLow is how far under the floor latency must fall to show that a queue was hidden in it.
	// Less sends a lone limiter deeper for nothing.
	newLow = 0.04

	// evenTasks is the variance under which a level is judged by its first round trip. More
	// answers a change sooner, on a sample that flatters.
	evenTasks = 0.1

	// mostLevels is enough to halve any limit down to 1.
	mostLevels = 16
)

// A dip is the state of cutting the limit, level by level, for as long as latency follows.
// That drains a queue, shows the true floor, and so shows how much of home was queue.
type dip struct {
	together bool // others are dipping too, so each level lasts long enough for them
	everyone bool // all of them are, so a flat latency is the floor

	step   float64 // to the present level
	levels []level // above it, from the top down

	began time.Duration // the limiter's age
	done  int64         // successes by then
}

// A level is a limit and what it gave.
type level struct {
	limit float64
	sample
}

// dip starts d, a step down from the top.
func (s *search) dip(o Observation, d dip, top level, step float64) {
	s.state, d.began, d.done = &d, o.Age, o.Done
	d.descend(s, o, top, step)
}

func (d *dip) descend(s *search, o Observation, from level, step float64) {
	d.step, d.levels = step, append(d.levels, from)
	s.set(o, stepFrom(int(math.Round(from.limit)), -step))
}

func (d *dip) top() sample   { return d.levels[0].sample }
func (d *dip) above() sample { return d.levels[len(d.levels)-1].sample }

// foundQueue reports that latency followed the first cut.
func (d *dip) foundQueue() bool { return len(d.levels) > 1 }

func (d *dip) observe(s *search, o Observation) string {
	if s.gauge.hasDrained(o) {
		s.gauge.endDrain()
		d.updateTop(s, o)
		return measuring
	}
	if !s.gauge.isFull(o) {
		return ""
	}
	if !d.together && s.gauge.total.isEmpty() {
		d.updateTop(s, o)
	}
	s.gauge.endRound(o)
	m := s.gauge.total
	if !d.levelHasEnded(s, o, m) {
		return measuring
	}
	if m.mostlyFails() { // nothing can be learnt, and fewer tasks spare the server
		s.holdAt(o, s.limit)
		return failing
	}
	deeper := d.hasFurtherToFall(s, o, m) && len(d.levels) < mostLevels
	s.floor.lower(m)
	if !deeper {
		return d.end(s, o, m)
	}
	d.descend(s, o, level{float64(s.limit), m}, d.nextStep(s, m))
	return "latency falls with the load, so a queue is standing"
}

// updateTop takes the tasks that ended while the first cut drained. They ran under the top
// limit, so they show if its latency was still rising.
func (d *dip) updateTop(s *search, o Observation) {
	if d.foundQueue() || o.Ended.Tasks == 0 {
		return
	}
	top := &d.levels[0]
	if m := s.gauge.settledSample(o); m.latency-luck*m.latencyNoise() > top.latency {
		top.latency, top.tasks = m.latency, max(m.tasks, top.tasks)
	}
}

func (d *dip) levelHasEnded(s *search, o Observation, m sample) bool {
	if d.together {
		return !m.rough && s.gauge.lasted(o)+m.trip/2 >= jointTime(d.above())
	}
	return !m.rough || m.variance+m.load < evenTasks && m.tasks >= min(m.inFlight, scantTasks)
}

// hasFurtherToFall reports that latency has followed the cut without reaching a floor that is
// known, or that it is still rising.
func (d *dip) hasFurtherToFall(s *search, o Observation, m sample) bool {
	fell, noise := s.neighbours.fall(d.above(), m)
	if -fell > leastChange/2+noise {
		return !d.together || s.floor.queue(m) > doubling // otherwise others are just coming back
	}
	if fell < max(noise, min(followShare*d.step, clearFall)*strictness(o)) {
		return false
	}
	left := s.floor.above(m)
	if d.together && s.neighbours.company == crowded && fell-noise > clearFall {
		return true // others need the whole crowd to go on, whatever floor this one knows
	}
	return left > alarm || left < -newLow-m.asSlowdown(m.latencyNoise())
}

// nextStep is at most a halving while others must keep step. Alone it goes by the queue that is left.
func (d *dip) nextStep(s *search, m sample) float64 {
	fell, _ := d.above().slowerThan(m)
	step := min(2*max(d.step, fell), doubling)
	if d.together {
		return step
	}
	return clamp(s.floor.queue(m)/2, step, largestLeap)
}
