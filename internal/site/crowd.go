package site

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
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

	// mixedUntil is when a member last ended a task that it had started before it joined. Until then
	// the server had more than the governor knew of.
	mixedUntil time.Duration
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

// newCrowd starts from the total that the members have reached.
func newCrowd(o law.Observation, m members, sensors governor.Sensors) *crowd {
	return &crowd{
		latency: math.Log(float64(max(o.Typical, 1))),
		gov: governor.New(o.Clock, governor.Config{
			Law: newSearch(int(m.weight)), Min: m.count, Max: math.MaxInt32, Sensors: sensors, MaxSlowdown: o.MaxSlowdown,
		}),
	}
}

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
	if r.Outcome == governor.Refused || now-t.Age(now) < c.mixedUntil { // a refusal is for the call's own law
		r = governor.Result{Outcome: governor.Cancelled}
	}
	c.gov.End(now, t, r)
	return slower
}

func (c *crowd) isStuck(quiet time.Duration) bool {
	trip := c.gov.Typical()
	return quiet > max(shortestStuck, stuckTrips*max(trip, time.Duration(math.Exp(c.latency))))
}
