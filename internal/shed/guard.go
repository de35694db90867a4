package shed

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// A limit has worked if calls take under worked times as long as those that started
	// just before it. More keeps limits that were made in error.
	worked = 0.7

	// A route is spared if the delayed calls usually take muchSlower times as long: its calls cost
	// little, and would wait far longer than they run. Less spares routes that matter.
	muchSlower = 4

	// A closed guard is reviewed after calmTime or calmCalls typical calls, whichever is
	// longer. Less opens it in a lull, and lets the overload in again.
	calmTime  = time.Second
	calmCalls = 5

	// drainCalls takes the place of calmCalls while the pile drains. Less gives up on a
	// server that thrashes; more holds up calls that have merely become slow.
	drainCalls = 20
)

// A guard is open until it sees overload. It then closes: the routes that are being
// delayed share one limit, and the others still run freely.
type guard struct {
	off      bool // keeps it open
	min, max int

	routes  routes
	watch   watch // of all the free routes, since each alone may have too few calls
	free    int   // calls running on them
	running int   // and on the others

	search   *search // nil while it is open
	closed   time.Duration
	evidence evidence
	period   period
	reason   string
}

// A period is the time since a closed guard was last reviewed.
type period struct {
	began         time.Duration
	ended         int
	waiting, lost int // the queue's, as it began
}

// Evidence is what closed a guard, until the limit is seen to have worked.
type evidence struct {
	general bool          // it is of all the free routes together
	turned  time.Duration // when calls turned late
	delay   time.Duration // how long they had taken since
	last    []*call       // some of the last to start
}

// room is how many more calls may start on limited routes.
func (g *guard) room() int {
	if g.search == nil {
		return math.MaxInt
	}
	return max(g.search.round.limit-g.running, 0)
}

// typical is how long a call on a limited route takes. The guard must be closed.
func (g *guard) typical() time.Duration {
	if g.search.measured() {
		return g.search.best.typical()
	}
	return g.evidence.delay
}

// proven is false from when the guard closes until the limit has worked.
func (g *guard) proven() bool { return g.evidence.last == nil }

// count adds n to the calls running on r.
func (g *guard) count(r *route, n int) {
	r.running += n
	if r.limited {
		g.running += n
	} else {
		g.free += n
	}
}

// started notes the start of c.
func (g *guard) started(c *call, now time.Duration) {
	r := c.route
	g.count(r, 1)
	c.started, c.met, c.metAll = now, r.running, g.free
	switch {
	case g.off:
	case r.limited:
		r.watch.note(c, r.running) // so that it has a history when the guard opens
	case r.watch.started(c, r.running):
		g.close(&r.watch, r, now)
	case len(g.routes.byName) > 1 && g.watch.started(c, g.free):
		g.close(&g.watch, nil, now)
	}
}

// ended notes the end of c, whose outcome has been set.
func (g *guard) ended(c *call, now time.Duration) {
	r := c.route
	g.count(r, -1)
	c.over, c.took = true, now-c.started
	if !c.failed {
		r.learn(now, c.took, g.proven())
	}
	switch {
	case r.limited:
		g.measure(c, now)
	case g.off:
	case r.watch.ended(c, r.running) && len(r.watch.sample) > 0:
		g.close(&r.watch, r, now)
	case !g.proven() && !r.delayed && r.shares(g.evidence, now):
		r.delayed = true
		g.regroup(now)
	}
}

// close starts a search for the limit, on the evidence of w, which is r's if r is not nil.
func (g *guard) close(w *watch, r *route, now time.Duration) {
	e := evidence{general: r == nil, turned: cmp.Or(w.turn, w.sample[0]).started, last: slices.Clone(w.sample[len(w.sample)*2/3:])}
	for _, c := range w.sample {
		if c.started >= e.turned {
			e.delay = max(e.delay, c.age(now)/2)
		}
	}
	if r != nil {
		r.delayed, r.culprit = true, r.delayed
		r.watch.reset(now, r.running)
	}
	for _, other := range g.routes.byName {
		other.delayed = other.delayed || other.shares(e, now)
	}
	g.search, g.closed, g.evidence = newSearch(g.min), now, e
	g.period, g.watch = period{began: now}, watch{}
	g.reason = "calls were piling up, and getting later"
	g.regroup(now)
}

// regroup settles which routes are limited.
func (g *guard) regroup(now time.Duration) {
	var sum, running time.Duration
	for _, r := range g.routes.byName {
		if r.delayed && r.blocks > 0 {
			sum += r.usual * time.Duration(r.running)
			running += time.Duration(r.running)
		}
	}
	usual := sum / max(running, 1)
	for _, r := range g.routes.byName {
		if limited := r.delayed && (r.culprit || r.usual*muchSlower >= usual); limited != r.limited {
			n := r.running
			g.count(r, -n)
			r.limited = limited
			r.watch.reset(now, n)
			g.count(r, n)
		}
	}
}

// measure shows the search a call on a limited route.
func (g *guard) measure(c *call, now time.Duration) {
	g.period.ended++
	s := g.search
	if c.started <= g.closed {
		s.drained(c, now-g.closed, g.running)
		return
	}
	limit, r := s.round.limit, s.round
	r.add(c, g.running)
	s.see(c, g.running)
	if !g.proven() && (r.calls >= r.least || r.failed >= 2 && r.failed == r.calls) {
		if r.failed > r.calls/2 || r.mean() > worked*meanAge(g.evidence.last, now).Seconds() {
			g.retract(now)
			return
		}
		g.evidence = evidence{delay: r.typical()}
	}
	if s.round.limit != limit {
		g.reason = "the server is overloaded, and its best limit is being sought"
	}
}

// retract opens a guard that closed in error. Calls have just become slower.
func (g *guard) retract(now time.Duration) {
	for _, r := range g.routes.byName {
		if r.limited {
			r.blocks = 0 // so that it learns afresh
		}
	}
	g.open("a limit made calls no quicker", now)
}

// review opens the guard if it has no more to do, given the queue that waits for it.
func (g *guard) review(now time.Duration, q *queue) {
	p, s := g.period, g.search
	if s == nil {
		return
	}
	calls := time.Duration(calmCalls)
	if !g.proven() {
		calls = drainCalls
	}
	if now-p.began < max(calmTime, calls*g.typical()) {
		return
	}
	g.period = period{began: now, waiting: q.Len(), lost: q.lost}
	switch {
	case p.ended == 0 || s.measured() && p.began > g.closed && float64(p.ended) < s.best.rate()*(now-p.began).Seconds()/4:
		g.open("the load has changed", now)
	case p.began > g.closed && q.lost == p.lost && (q.Len() == 0 || max(q.Len()-p.waiting, p.waiting-q.Len()) <= 1):
		g.open("the overload has ended", now)
	default:
		g.regroup(now)
	}
}

func (g *guard) open(reason string, now time.Duration) {
	g.search, g.evidence, g.watch, g.reason = nil, evidence{}, watch{}, reason
	for _, r := range g.routes.byName {
		r.delayed, r.culprit = false, false
	}
	g.regroup(now)
}
