package site

import (
	"cmp"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// A call of longCall round trips takes no hint if it is alone, since it can afford a cold start and
	// its work may be unlike the last call's. Fewer makes more calls pay for a start.
	longCall = 32

	// A call is unlike the last if none of its tasks has ended after unlikeTrips of the last one's.
	// Fewer drops the hint for a server that has only got slower.
	unlikeTrips = 3

	// Joint searches are at least searchTrips round trips apart, and each costs about one. More keeps
	// a newcomer at its share for longer. Until a round trip is known it is taken to be usualTrip.
	searchTrips = 12
	usualTrip   = 20 * time.Millisecond
)

// A search is a start of all the calls' laws at one time.
//
// A call that climbed by itself would see only a part of the queue that it causes, and so would
// each after it. Laws that start together make their first moves together, and each sees what
// they all do to its own server.
type search struct {
	number int
	began  time.Duration // on the clock
}

// A Call is the default law, for one call at a site. Like any law, it is used under its
// limiter's lock.
type Call struct {
	site  *site
	tasks int // that it has, or 0 if that is not known

	law    law.Law
	search int  // the latest that it knows of
	start  int  // the limit that the law is told to start from; 0 for a cold start
	waits  bool // for the next search, at that limit

	isBusy  bool
	outcome outcome
	spent   time.Duration // by the tasks that have ended
}

// NewCall returns the law of a call of so many tasks, or of an unknown number if that is 0.
// Calls with different names are taken to be at different sites.
func NewCall(id ID, name string, tasks int, inBubble bool) *Call {
	k := key{id: id, name: name}
	if inBubble {
		k.bubble = bubble()
	}
	return &Call{site: find(k), tasks: tasks, law: law.Knee()}
}

// Decide is [law.Law.Decide].
func (c *Call) Decide(o law.Observation) (law.Decision, bool) {
	s := c.site
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case o.Limit == 0:
		c.arrive(o)
	case o.Waiting > 0:
		c.keepStep(o)
	}
	c.advise(&o)
	d, decided := c.law.Decide(o)
	if decided && d.Limit != c.outcome.limit {
		c.outcome.wasCut = c.outcome.wasCut || d.Limit < o.Limit
		c.outcome.limit, c.outcome.total = d.Limit, d.Limit*max(s.calls, 1)
	}
	return d, decided
}

func (c *Call) arrive(o law.Observation) {
	s, h := c.site, &c.site.hint
	c.setBusy(true)
	if tasks := cmp.Or(c.tasks, h.tasks); h.isFresh(o.Clock) && (s.calls > 1 || tasks < longCall*max(h.limit, law.Guess)) {
		c.start = h.share(s.calls, tasks)
	}
	if s.calls == 1 {
		s.search = search{s.search.number + 1, o.Clock}
	}
	c.search = s.search.number
	c.waits = o.Clock-s.search.began > c.trip(o)/2
}

// keepStep starts a search if this call has waited for one, and joins one that another has started.
func (c *Call) keepStep(o law.Observation) {
	s := c.site
	if c.waits && c.search == s.search.number && o.Done > 0 && (s.calls == 1 || o.Clock-s.search.began > searchTrips*c.trip(o)) {
		s.search = search{s.search.number + 1, o.Clock}
	}
	if c.search != s.search.number && o.Done > 0 {
		c.law, c.search, c.start, c.waits = law.Knee(), s.search.number, o.Limit, false
		c.outcome.limit = 0
	}
}

// advise adds to an observation what the site knows.
func (c *Call) advise(o *law.Observation) {
	s := c.site
	o.Start = c.start
	if o.Done > 0 {
		if c.waits {
			o.Max = max(min(o.Max, o.Limit), o.Min)
		}
		return
	}
	if c.start > 0 && o.Quiet <= unlikeTrips*s.hint.trip {
		o.Typical = s.hint.trip // so that the usual wait is not taken for a stall
	} else if s.calls > 1 && o.Running+o.Waiting > law.Guess {
		o.Start = max(law.Guess/s.calls, 1)
	} else {
		o.Start = 0
	}
}

func (c *Call) trip(o law.Observation) time.Duration {
	return cmp.Or(o.Typical, c.site.hint.trip, usualTrip)
}

// Ended notes a task that took so long, and ended with so many in flight.
func (c *Call) Ended(took time.Duration, running int) {
	c.spent += took
	c.outcome.tasks++
	c.outcome.peak = max(c.outcome.peak, running)
}

// SetBusy notes whether the call has tasks running or waiting, at a time on the clock. When it
// has none left, the site learns from it.
func (c *Call) SetBusy(isBusy bool, clock time.Duration) {
	if isBusy == c.isBusy {
		return
	}
	c.site.mu.Lock()
	defer c.site.mu.Unlock()
	c.setBusy(isBusy)
	if o := c.outcome; !isBusy && o.tasks > 0 {
		o.at, o.trip = clock, c.spent/time.Duration(o.tasks)
		c.site.hint.learn(o)
	}
}

func (c *Call) setBusy(isBusy bool) {
	c.isBusy = isBusy
	if isBusy {
		c.site.calls++
	} else {
		c.site.calls--
	}
}
