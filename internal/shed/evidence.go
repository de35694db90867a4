package shed

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// A limit has worked if calls take under worked times as long as those that started
	// just before it. More keeps limits that were made in error.
	worked = 0.7

	// It has failed if no call ends in the time of drainCalls usual ones. Less gives up on
	// a server that thrashes; more holds up calls that have merely become slow.
	drainCalls = 60
)

// Evidence is what closed a guard. The limit puts it to the test.
type evidence struct {
	general  bool          // no one route accounts for it
	turned   time.Duration // when calls turned late
	found    time.Duration // when that was seen
	delay    time.Duration // about how long they had taken since
	patience time.Duration // for the next call to end
	last     []*call       // some of the last to start freely
	after    round         // those that have run under the limit
}

func newEvidence(w *watch, now time.Duration) *evidence {
	e := &evidence{turned: cmp.Or(w.turn, w.sample[0]).started, found: now}
	late, byRoute := 0, map[*route]int{}
	for i, c := range w.sample {
		if c.started < e.turned {
			continue
		}
		e.delay = max(e.delay, c.age(now)/2)
		e.patience = max(e.patience, drainCalls*cmp.Or(c.route.usual, e.delay/3))
		if c.started >= (e.turned+now)/2 || i == len(w.sample)-1 {
			e.last = append(e.last, c)
		}
		if c.late(now) {
			late++
			byRoute[c.route]++
		}
	}
	e.general = late > 0 && slices.Max(slices.Collect(maps.Values(byRoute))) < late*9/10
	return e
}

// refuted notes a call that ran under the limit, and reports whether that has done no good.
func (e *evidence) refuted(c *call, now time.Duration) bool {
	a := &e.after
	a.add(c, 0)
	var before float64
	for _, c := range e.last {
		before += c.age(now).Seconds() / float64(len(e.last))
	}
	return a.calls >= 2 && (a.failed == a.calls || a.mean() > worked*before*(1+a.noise()))
}

// covers reports whether r's calls were in the same queue. Where nearly all calls were
// late, it is for a route to show that its own were not.
func (e *evidence) covers(r *route, now time.Duration) bool {
	lead := 0
	for _, c := range r.watch.sample {
		switch age := c.age(now); {
		case c.started < (e.turned+e.found)/2 || c.started > e.found && r.limited:
		case c.over && age >= e.delay/2 && age < 8*e.delay && (c.late(now) || r.blocks == 0):
			lead += 2 // it took as long as the others, and has not been known to
		case !c.over && (!c.judged(now) || age < e.delay/2), c.failed && !c.late(now):
		case c.late(now) && age >= e.delay/2:
			lead++
		default:
			lead -= 3
		}
	}
	return lead >= 2 || lead >= 0 && e.general && r.usual > 0 && r.usual < 2*e.delay
}
