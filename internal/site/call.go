package site

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

const (
	// A call of longCall round trips takes no hint if it is alone, since it can afford a cold start and
	// its work may be unlike the last call's. Fewer makes more calls pay for a start.
	longCall = 32

	// A call is unlike the last if none of its tasks has ended after unlikeTrips of the last one's.
	// Fewer drops the hint for a server that has only got slower.
	unlikeTrips = 3
)

// A Call is the default law, for one call at a site. Like any law, it is used under its
// limiter's lock.
type Call struct {
	site    *site
	sensors governor.Sensors // for a crowd
	tasks   int              // that it has, or 0 if that is not known

	own    *search // nil while it is in a crowd
	hinted int     // the limit that it was advised to start from, or 0

	isBusy    bool
	hasRunOut bool
	isApart   bool          // it has shown that it is unlike the crowd
	slower    float64       // than the crowd, lately, as a logarithm
	quickest  time.Duration // that its tasks have typically been
	outcome   outcome

	weight   float64 // among the site's members; 0 if it is not one
	rounding float64 // of its share, from 0 to 1
}

// NewCall returns the law of a call of so many tasks, or of an unknown number if that is 0.
// Calls with different names are taken to be at different sites.
func NewCall(id ID, name string, tasks int, inBubble bool, sensors governor.Sensors) *Call {
	k := key{id: id, name: name}
	if inBubble {
		k.bubble = bubble()
	}
	return &Call{site: find(k), sensors: sensors, tasks: tasks, own: newSearch(0)}
}

// Decide is [law.Law.Decide].
func (c *Call) Decide(o law.Observation) (d law.Decision, decided bool) {
	s := c.site
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.Limit == 0 {
		c.arrive(o)
	}
	c.joinOrLeave(o)
	if s.ceiling.holds(o.Clock) {
		o.Max = max(min(o.Max, s.ceiling.limit), o.Min)
	}
	if s.crowd != nil && c.weight > 0 {
		d, decided = c.follow(o)
	} else {
		d, decided = c.search(o)
	}
	if decided && o.Exhausted && !c.hasRunOut { // later errors come as the call drains, and say less
		c.hasRunOut = true
		s.ceiling.lower(o, d.Limit)
	}
	if decided && d.Limit != c.outcome.limit {
		c.outcome.limit, c.outcome.total = d.Limit, d.Limit*max(s.calls, 1)
	}
	return d, decided
}

func (c *Call) arrive(o law.Observation) {
	s, h := c.site, &c.site.hint
	c.setBusy(true)
	s.arrivals++
	_, c.rounding = math.Modf(float64(s.arrivals) * math.Phi) // which spreads any run of them evenly
	tasks := cmp.Or(c.tasks, h.tasks)
	if isLong := s.calls == 1 && tasks >= longCall*max(h.limit, law.Guess); h.isFresh(o.Clock) && h.isTelling() && !isLong {
		c.hinted = h.share(s.calls, tasks)
	}
	if s.crowd != nil { // it is taken to belong, until it shows otherwise
		s.setWeight(c, s.members.meanWeight())
	}
}

// joinOrLeave makes c a member while a knee holds it back, unless it has shown that it is elsewhere.
func (c *Call) joinOrLeave(o law.Observation) {
	s := c.site
	if c.own == nil && s.crowd != nil && s.crowd.isStuck(o.Quiet) {
		c.isApart, s.crowd = true, nil // its tasks would never drain from that one
	}
	c.isApart = c.isApart || o.Refused > 0 || o.Exhausted || math.Abs(c.slower) > math.Log(unalike)
	c.quickest = min(cmp.Or(c.quickest, o.Typical), o.Typical)
	switch {
	case c.isApart, !c.isBusy, o.Done > 0 && !o.Bound:
		s.setWeight(c, 0)
	case c.outcome.metKnee && s.crowd == nil:
		s.setWeight(c, c.unqueued(o))
		if s.members.count >= crowdSize {
			s.crowd = newCrowd(o.Clock, int(s.members.weight), o.Typical, governor.Config{Sensors: c.sensors, MaxSlowdown: o.MaxSlowdown})
		}
	case c.outcome.metKnee && c.weight == 0:
		s.setWeight(c, c.unqueued(o)*s.members.weight/float64(s.crowd.gov.Limit()))
	}
}

// unqueued is the part of c's limit that is not queue, by Little's law. A crowd that began with the
// queue would take it for the usual time.
func (c *Call) unqueued(o law.Observation) float64 {
	return max(float64(c.outcome.limit)*float64(c.quickest)/float64(max(o.Typical, 1)), 1)
}

// follow takes c's share of the crowd's limit.
func (c *Call) follow(o law.Observation) (law.Decision, bool) {
	s := c.site
	c.own, c.outcome.metKnee = nil, true
	s.crowd.tick(o.Clock, s.members)
	share := s.crowd.share(c.weight, c.rounding, s.members)
	if share == c.outcome.limit {
		return law.Decision{}, false
	}
	return law.Decision{Limit: share, Reason: fmt.Sprintf("%s, for %d calls together", s.crowd.gov.Reason(), s.members.count)}, true
}

// search goes by c's own tasks.
func (c *Call) search(o law.Observation) (law.Decision, bool) {
	if c.own == nil {
		c.own, c.hinted = newSearch(c.outcome.limit), 0
	}
	if o.Done == 0 {
		c.advise(o)
	}
	d, decided := c.own.Decide(o)
	c.outcome.metKnee = c.outcome.metKnee || c.own.metKnee
	return d, decided
}

// advise says where to start, for as long as no task has ended.
func (c *Call) advise(o law.Observation) {
	c.own.start, c.own.trip = 0, 0
	switch s := c.site; {
	case c.hinted > 0 && o.Quiet <= unlikeTrips*s.hint.trip:
		c.own.start, c.own.trip = c.hinted, s.hint.trip
	case s.calls >= crowdSize && (!o.Finite || o.Running+o.Waiting > law.Guess) && !c.isApart:
		c.own.start = max(law.Guess/s.calls, 1)
	}
}

// A Task is a crowd's note of a task's start. It is zero for the task of a call that is in none.
type Task struct {
	crowd *crowd
	task  governor.Task
}

// Start notes that a task starts, at a time on the clock.
func (c *Call) Start(clock time.Duration) Task {
	if c.own != nil {
		return Task{}
	}
	c.site.mu.Lock()
	defer c.site.mu.Unlock()
	if crowd := c.site.crowd; crowd != nil {
		return Task{crowd, crowd.gov.Start(clock)}
	}
	return Task{}
}

// End notes that a task ended with so many of the call's in flight.
func (c *Call) End(clock time.Duration, t Task, r governor.Result, running int) {
	if r.Outcome == governor.Succeeded {
		c.outcome.tasks++
		c.outcome.wave = cmp.Or(c.outcome.wave, running)
	}
	if t.crowd == nil && c.own != nil {
		return
	}
	s := c.site
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case t.crowd != nil:
		c.slower += (t.crowd.end(clock, t.task, r) - c.slower) / likenessTasks
	case s.crowd != nil:
		s.crowd = s.crowd.afterStray(clock)
	}
}

// SetBusy notes whether the call has tasks running or waiting. When it has none left, the site
// learns from it, and from how long its tasks typically took.
func (c *Call) SetBusy(clock time.Duration, isBusy bool, typical time.Duration) {
	if isBusy == c.isBusy {
		return
	}
	c.site.mu.Lock()
	defer c.site.mu.Unlock()
	c.setBusy(isBusy)
	if o := c.outcome; !isBusy && o.tasks > 0 {
		o.at, o.trip = clock, typical
		c.site.hint.learn(o)
	}
}

func (c *Call) setBusy(isBusy bool) {
	c.isBusy = isBusy
	if isBusy {
		c.site.calls++
	} else {
		c.site.calls--
		c.site.setWeight(c, 0)
	}
}
