// Package quota predicts a server's quotas from what its answers say of them, so that
// calls can wait rather than be refused. Time is an argument, and there is no lock.
//
// An answer tells how things stood when its call arrived. Calls that began since are
// unseen, and each is reckoned at the mean cost. That cost is all that was spent,
// divided by our own calls, so it covers what other clients of the quota spend meanwhile.
package quota

import (
	"math"
	"time"
)

// A Reading has the fields of service.Quota, which describes them.
type Reading struct {
	Name             string
	Limit, Remaining float64
	Reset, Period    time.Duration
	Gradual          bool
}

// Calls that begin within burstTime may reach the server in any order. Less is overshot
// after a burst, and more counts calls twice.
const burstTime = 20 * time.Millisecond

// A Mark is a call's place among those of an Account.
type Mark struct {
	calls int // that had begun, this one included
	burst int // those before it that it may overtake
	time  time.Time
}

// traffic is the calls of an Account so far.
type traffic struct {
	Mark     // of the latest
	inFlight int
}

// An Account is the quotas that the same calls draw on, such as one of requests and one of tokens.
type Account struct {
	meters     []meter // in the order of the readings
	traffic    traffic
	burstBegan time.Time
}

// A meter follows one quota.
type meter interface {
	read(r Reading, call Mark, t traffic, now time.Time)

	// wait is how long the next call should wait.
	wait(t traffic, now time.Time) time.Duration

	// leastWait is what that would be if the unseen calls proved to cost nothing.
	leastWait(now time.Time) time.Duration

	// interval is the mean time between calls that the quota can keep up.
	interval() time.Duration

	// settle notes that no call is in flight.
	settle(t traffic)

	// isLow reports that so little was left that a call may have been refused for it.
	isLow() bool
}

// NewAccount returns an account for the quotas of some readings.
func NewAccount(readings []Reading) *Account {
	a := new(Account)
	for _, r := range readings {
		if r.Gradual {
			a.meters = append(a.meters, new(bucket))
		} else {
			a.meters = append(a.meters, new(window))
		}
	}
	return a
}

// Begin notes that a call has been sent. End must follow.
func (a *Account) Begin(began time.Time) Mark {
	t := &a.traffic
	t.inFlight++
	t.calls++
	t.burst++
	if began.Sub(a.burstBegan) > burstTime {
		t.burst, a.burstBegan = 0, began
	}
	if began.After(t.time) {
		t.time = began
	}
	return Mark{t.calls, t.burst, began}
}

// End notes that a call is over, whether or not it was answered.
func (a *Account) End() {
	a.traffic.inFlight--
	if a.traffic.inFlight == 0 {
		for _, m := range a.meters {
			m.settle(a.traffic)
		}
	}
}

// Read takes what a call's answer said, of the same quotas as NewAccount was given.
// It reports whether one of them is all but used up.
func (a *Account) Read(readings []Reading, call Mark, now time.Time) (low bool) {
	for i, m := range a.meters {
		m.read(readings[i], call, a.traffic, now)
		low = low || m.isLow()
	}
	return low
}

// Wait returns how long the next call should wait. Answers that are yet to come may
// shorten that, down to least.
func (a *Account) Wait(now time.Time) (wait, least time.Duration) {
	for _, m := range a.meters {
		wait, least = max(wait, m.wait(a.traffic, now)), max(least, m.leastWait(now))
	}
	return wait, min(least, wait)
}

// Interval is the mean time between calls that the quotas can keep up.
func (a *Account) Interval() (interval time.Duration) {
	for _, m := range a.meters {
		interval = max(interval, m.interval())
	}
	return interval
}

// timerSlack is taken off each gap between calls, since a timer may be that late.
const timerSlack = time.Millisecond

// costMemory is the calls over which their cost is averaged. Fewer follows a change
// sooner, and is misled more by uneven calls.
const costMemory = 32

// A cost is the mean of what a quota falls by for each call.
type cost struct{ spent, calls float64 }

// guess returns a cost for the first calls, with half the weight of a measurement.
func guess(each float64, calls int) cost {
	weight := float64(calls) / 2
	return cost{weight * each, weight}
}

func (c *cost) add(spent float64, calls int) {
	c.fade(float64(calls) / costMemory)
	c.spent, c.calls = c.spent+spent, c.calls+float64(calls)
}

// fade lessens the weight of the past, by a factor of e for each unit.
func (c *cost) fade(by float64) {
	kept := math.Exp(-by)
	c.spent, c.calls = kept*c.spent, kept*c.calls
}

func (c *cost) each() float64 { return max(c.spent/c.calls, 1) }

// seconds converts s, and bounds what a stranger's figures can come to.
func seconds(s float64) time.Duration {
	return time.Duration(max(0, min(s, time.Hour.Seconds())) * float64(time.Second))
}
