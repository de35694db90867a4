package shed

import (
	"math"
	"time"
)

const (
	// A route is spared if the delayed calls usually take muchSlower times as long: its
	// own cost little, and would wait far longer than they run. Less spares routes that matter.
	muchSlower = 4

	// A closed guard is reviewed after calmTime or calmCalls typical calls, whichever is
	// longer. Less opens it in a lull, and lets the overload in again.
	calmTime  = time.Second
	calmCalls = 5
)

// A guard is open until it sees overload. It then closes: the routes that are being
// delayed share one limit, and the others still run freely.
type guard struct {
	off      bool // keeps it open
	min, max int

	routes  routes
	watch   watch // of all the free routes, since each alone may have too few calls
	cores   runQueue
	free    int // calls running on them
	running int // and on the others

	search   *search // nil while it is open
	closed   time.Duration
	evidence *evidence     // until the limit has worked
	opening  time.Duration // a typical call, until the search has measured one
	period   period
	reason   string
}

// A period is the time since a closed guard was last reviewed.
type period struct {
	began         time.Duration
	ended         int
	waiting, lost int // the queue's, as it began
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
	if s := g.search; s.measured() {
		// A trial of a higher limit may move part of the queue inside, so less of it waits here.
		return s.best.typical() * time.Duration(s.best.limit) / time.Duration(max(s.round.limit, s.best.limit))
	}
	return g.opening
}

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
		c.search = g.search
		r.watch.note(c, r.running) // so that it has a history when the guard opens
	case r.watch.started(c, r.running):
		g.close(&r.watch, r, now)
	case len(g.routes.byName) > 1 && g.watch.started(c, g.free):
		g.close(&g.watch, nil, now)
	}
}

// starved notes that c has only now been given a core.
func (g *guard) starved(c *call, now time.Duration) {
	r := c.route
	if g.off || r.limited || now-c.started < r.usual/8 || len(r.watch.sample) == 0 {
		return
	}
	if g.cores.see(c, now) {
		r.watch.turn, g.cores = g.cores.first, runQueue{}
		g.close(&r.watch, r, now)
	}
}

// ended notes the end of c, whose outcome has been set.
func (g *guard) ended(c *call, now time.Duration) {
	r := c.route
	g.count(r, -1)
	c.over, c.took = true, now-c.started
	if !c.failed {
		r.learn(now, c.took, g.evidence == nil)
	}
	if e := g.evidence; e != nil && !r.settled && r.delayed != e.covers(r, now) {
		r.delayed = !r.delayed
		g.regroup(now)
	}
	switch {
	case r.limited:
		g.measure(c, now)
	case g.off:
	case r.watch.ended(c, r.running) && len(r.watch.sample) > 0:
		g.close(&r.watch, r, now)
	}
}

// close starts a search for the limit, on the evidence of w, which is r's if r is not nil.
func (g *guard) close(w *watch, r *route, now time.Duration) {
	e := newEvidence(w, now)
	if r != nil {
		r.delayed, r.culprit = true, r.delayed
		r.watch.reset(now, r.running)
	}
	for _, other := range g.routes.byName {
		other.settled = other.delayed
		other.delayed = other.delayed || e.covers(other, now)
	}
	g.search, g.closed, g.evidence, g.opening = newSearch(g.min), now, e, e.delay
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
	if c.search != s {
		s.drained(c, now-g.closed, g.running)
		return
	}
	limit := s.round.limit
	s.see(c, g.running)
	if s.round.limit != limit {
		g.reason = "the server is overloaded, and its best limit is being sought"
	}
	if g.evidence == nil {
		return
	}
	switch e := g.evidence; {
	case e.refuted(c, now):
		g.retract(now)
	case e.after.calls >= minRound:
		g.evidence, g.opening = nil, e.after.typical()
	}
}

// retract opens a guard that closed in error. Calls have just become slower.
func (g *guard) retract(now time.Duration) {
	for _, r := range g.routes.byName {
		if r.limited {
			r.blocks, r.watch.sample = 0, nil // so that it learns afresh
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
	length := calmCalls * g.typical()
	if g.evidence != nil {
		length = g.evidence.patience
	}
	if now-p.began < max(length, calmTime) {
		return
	}
	g.period = period{began: now, waiting: q.Len(), lost: q.lost}
	switch first := p.began == g.closed; {
	case p.ended == 0 && g.evidence != nil:
		g.retract(now)
	case p.ended == 0 || !first && s.measured() && float64(p.ended) < s.best.rate()*(now-p.began).Seconds()/4:
		g.open("the load has changed", now)
	case !first && q.lost == p.lost && (q.Len() == 0 || max(q.Len()-p.waiting, p.waiting-q.Len()) <= 1):
		g.open("the overload has ended", now)
	default:
		g.regroup(now)
	}
}

func (g *guard) open(reason string, now time.Duration) {
	g.search, g.evidence, g.watch, g.reason = nil, nil, watch{}, reason
	for _, r := range g.routes.byName {
		r.delayed, r.culprit = false, false
	}
	g.regroup(now)
}
