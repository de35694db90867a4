package site

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

const (
	// A crowd forms once crowdSize calls have met a knee, and lasts while it has two. Fewer than that
	// share a server well enough by themselves, and are too few to average out what differs between them.
	crowdSize = 4

	// Calls that wait in one queue take about as long as each other. One whose tasks are slower or faster
	// than the crowd's by unalike, over its last likenessTasks, is elsewhere. Less of either lets noise
	// break up a crowd; more holds a call to another server's limit.
	unalike       = 2
	likenessTasks = 8

	// A call is stuck if none of its tasks has ended for stuckTrips of the crowd's round trips, and for at
	// least shortestStuck. Less breaks up a crowd when its server slows down.
	stuckTrips    = 8
	shortestStuck = 100 * time.Millisecond
)

// A crowd is many calls under one search.
//
// A call that climbs by itself sees only a part of the queue that it causes. So one governor measures
// the tasks of them all, and finds their total. Each call keeps the share of that which it had found
// by itself, so little is lost if their servers are not the same after all.
type crowd struct {
	gov     *governor.Governor
	latency float64 // the mean logarithm of about the last round trip's tasks
}

// members are the calls that are in a site's crowd, or would be if there were one.
type members struct {
	count  int
	weight float64 // in all
}

func (m *members) meanWeight() float64 { return m.weight / float64(m.count) }

// setWeight makes c a member, or takes it out with a weight of 0.
func (s *site) setWeight(c *Call, weight float64) {
	if c.weight > 0 {
		s.members.count--
	}
	if weight > 0 {
		s.members.count++
	}
	s.members.weight += weight - c.weight
	c.weight = weight
	if s.members.count < 2 {
		s.crowd = nil
	}
}

// newCrowd starts a search from a total, for tasks that take about so long.
func newCrowd(now time.Duration, total int, trip time.Duration, c governor.Config) *crowd {
	search := newSearch(total)
	search.trip = trip
	c.Law, c.Min, c.Max = search, 1, math.MaxInt32
	return &crowd{gov: governor.New(now, c), latency: math.Log(float64(max(trip, 1)))}
}

// afterStray returns the crowd to go on with, after a member has ended a task that it started before it
// joined. The server had more than the governor knew of, so a search that has only just begun begins again.
func (c *crowd) afterStray(now time.Duration) *crowd {
	if succeeded, _, _ := c.gov.Counts(); succeeded > int64(c.gov.Limit()) {
		return c
	}
	return newCrowd(now, c.gov.Limit(), c.trip(), c.gov.Config)
}

func (c *crowd) trip() time.Duration { return max(c.gov.Typical(), time.Duration(math.Exp(c.latency))) }

// share is a member's limit. Members round at different points, so the shares add up to about the total.
func (c *crowd) share(weight, rounding float64, m members) int {
	return max(int(float64(c.gov.Limit())*weight/m.weight+rounding), 1)
}

// tick lets the search act.
func (c *crowd) tick(now time.Duration, m members) {
	c.gov.Min = m.count
	c.gov.Hold(now, m.count)
	c.gov.Tick(now)
}

// end notes the end of a task, and returns how much slower it was than the crowd's, as a logarithm.
func (c *crowd) end(now time.Duration, t governor.Task, r governor.Result) (slower float64) {
	slower = math.Log(float64(max(t.Age(now), 1))) - c.latency
	c.latency += slower / max(float64(c.gov.Running())/2, likenessTasks)
	if r.Outcome == governor.Refused { // which is for the call's own law
		r = governor.Result{Outcome: governor.Cancelled}
	}
	c.gov.End(now, t, r)
	return slower
}

func (c *crowd) isStuck(quiet time.Duration) bool {
	return quiet > max(shortestStuck, stuckTrips*c.trip())
}
