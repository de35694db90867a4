package law

import (
	"fmt"
	"math"
)

const (
	// Latency is flat if a cut lowers it by less than flatShare of the step. More lets limiters that
	// missed each other's dip take their queue for the floor.
	flatShare = 0.25

	// A flat dip takes the floor that share of the way to what it measured, less for noise. Less is
	// slower to stop paying for a slowdown that load did not cause; more hides a neighbour's queue.
	// loneBelief is over 1 so that a little noise takes nothing away.
	loneBelief   = 1.25
	sharedBelief = 0.7

	// A dip vouches in full for a slowdown of up to vouched times its own depth. More believes a shallow
	// dip that a collapse has fallen into; less takes more dips to follow a slower network.
	vouched = 2

	// steepest is the most that latency is taken to grow with the limit. On a queue it is 1. Less
	// cuts too far on a server that thrashes.
	steepest = 1 + 2*thrashing

	// A server that thrashes is left as little as thrashQueue of the usual short queue. More loses
	// throughput there.
	thrashQueue = 0.3

	// A dip that finds a queue of longQueue shows that the server gives no more than it did at the
	// top. Less forgets a better rate for noise.
	longQueue = 0.3
)

// end takes what the bottom of a dip shows: the floor, how much of home was queue, and who else is there.
func (d *dip) end(s *search, o Observation, bottom sample) string {
	queue, _ := d.top().slowerThan(bottom)
	if limit := d.knee(&s.neighbours, o, bottom); limit < s.home {
		s.moveHome(max(limit, float64(s.limit)), sample{})
	}
	if d.together {
		d.endTogether(s, o, bottom)
	} else {
		d.endAlone(s, bottom, queue)
	}

	// The top may have been measured before a slowdown that the bottom has met.
	rate := min(d.top().rate, bottom.rate*d.top().inFlight/bottom.inFlight)
	depth := math.Log(d.levels[0].limit / float64(s.limit))
	isDeepEnough := s.floor.queue(bottom) <= vouched*max(depth, smallestLeap)
	share := d.belief(&s.neighbours, o, bottom)
	if !isDeepEnough {
		share *= depth / s.floor.queue(bottom)
	}
	rose := s.floor.raise(bottom, share, rate)
	left := s.floor.queue(bottom)
	if queue > longQueue && left < alarm {
		s.floor.noteCapacity(rate)
	}
	s.floor.tested = true
	s.neighbours.noteBottom(left)

	s.goHome(o)
	if rose > alarm && isDeepEnough && s.neighbours.company != crowded {
		s.moveHome(s.home, sample{})
		s.schedule.next = min(rose, largestLeap)
		return "latency does not follow the load, so it takes more tasks to fill the server"
	}
	return fmt.Sprintf("latency was %.2f× its floor", math.Exp(max(queue, 0)))
}

func (d *dip) endTogether(s *search, o Observation, bottom sample) {
	n := &s.neighbours
	n.noteJointDip(d, bottom, s.floor.queue(bottom))
	n.latency = min(d.top().latency, bottom.latency+bottom.asLatency(keptQueue(s.home, bottom.spread)))

	lost := (o.Age - d.began).Seconds() - float64(o.Done-d.done)/d.top().rate
	s.clock.spend(o, lost, bottom)
	s.schedule.rise.pause()
	if d.foundQueue() || n.company == crowded {
		s.schedule.next = 0
	}
}

func (d *dip) endAlone(s *search, bottom sample, queue float64) {
	followed := queue > d.step*followShare
	if followed {
		s.schedule.next = -largestStep / 2
	}
	s.neighbours.noteOwnDip(bottom, followed || d.isFlat(bottom))
}

// isFlat reports that latency did not follow the latest cut. It may have crept up a little.
func (d *dip) isFlat(m sample) bool {
	fell, noise := d.above().slowerThan(m)
	margin := flatShare*d.step + noise/2
	return fell < margin && -fell < margin+alarm
}

// belief is how far to take the bottom for the floor, from 0 to 1. A cut that others did not
// join leaves their queue as flat as any floor.
func (d *dip) belief(n *neighbours, o Observation, bottom sample) float64 {
	_, noise := d.above().slowerThan(bottom)
	precision := max(1-square(luck*noise/d.step), 0)
	switch {
	case !d.isFlat(bottom):
		return 0
	case n.hasBeenAlone():
		return min(loneBelief*precision, 1)
	case d.everyone && !d.foundQueue():
		return sharedBelief * precision * square(strictness(o))
	}
	return 0
}

// knee is the limit that would leave a short queue above the bottom. By Little's law the queue
// is the share of the limit to give up, or less where the server thrashes.
func (d *dip) knee(n *neighbours, o Observation, bottom sample) float64 {
	steepness := d.steepness()
	kept := clamp((steepest-steepness)/thrashing-thrashing, thrashQueue, 1) * strictness(o)
	knee := d.levels[0].limit
	for _, l := range d.levels {
		queue, noise := n.fall(l.sample, bottom)
		excess := queue - noise - runQueue(o, l.sample) - kept*(keptQueue(l.limit, bottom.spread)+leeway(o))
		if excess <= 0 {
			return max(knee, l.limit)
		}
		knee = l.limit * math.Exp(-excess/steepness)
	}
	return knee
}

// steepness is the most that latency fell for a step down.
func (d *dip) steepness() float64 {
	steepness := 1.0
	for i, l := range d.levels[1:] {
		fell, _ := d.levels[i].slowerThan(l.sample)
		if step := math.Log(d.levels[i].limit / l.limit); step > 0 {
			steepness = clamp(fell/step, steepness, steepest)
		}
	}
	return steepness
}
