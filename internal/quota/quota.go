// Package quota predicts a server's quotas from what its answers say of them, so that
// calls can wait rather than be refused. Time is an argument, and there is no lock.
//
// An answer tells how things stood when its call arrived. Calls that began since are
// unseen, and each is reckoned at the mean cost. That cost is all that was spent,
// divided by our own calls, so it covers what other clients of the quota spend meanwhile.
package quota

import "time"

// A Reading has the fields of service.Quota, which describes them.
type Reading struct {
	Name             string
	Limit, Remaining float64
	Reset, Period    time.Duration
	Gradual          bool
}

// A Mark is a call's place among those of an Account.
type Mark struct {
	Calls int // that had begun, this one included
	Time  time.Time
}

// An Account is the quotas that the same calls draw on, such as one of requests and one of tokens.
type Account struct {
	meters   []meter // in the order of the readings
	latest   Mark
	inFlight int
}

// A meter follows one quota.
type meter interface {
	read(r Reading, call Mark, now time.Time)

	// wait is how long the next call should wait, given the latest call to begin.
	wait(latest Mark, now time.Time) time.Duration

	// leastWait is what that would be if the unseen calls proved to cost nothing.
	leastWait(now time.Time) time.Duration

	// interval is the mean time between calls that the quota can keep up.
	interval() time.Duration

	// settle notes that no call is in flight.
	settle(latest Mark)

	// isLow reports that so little was left that a call may have been refused for it.
	isLow() bool
}

// NewAccount returns an account for the quotas of some readings, and the latest call to have begun.
func NewAccount(readings []Reading, latest Mark) *Account {
	a := &Account{latest: latest}
	for _, r := range readings {
		if r.Gradual {
			a.meters = append(a.meters, new(bucket))
		} else {
			a.meters = append(a.meters, new(window))
		}
	}
	return a
}

// Begin notes that a call is being sent. End must follow.
func (a *Account) Begin(now time.Time) Mark {
	a.inFlight++
	a.latest = Mark{a.latest.Calls + 1, now}
	return a.latest
}

// End notes that a call is over, whether or not it was answered.
func (a *Account) End() {
	a.inFlight--
	if a.inFlight == 0 {
		for _, m := range a.meters {
			m.settle(a.latest)
		}
	}
}

// Read takes what a call's answer said, of the same quotas as NewAccount was given.
// It reports whether one of them is all but used up.
func (a *Account) Read(readings []Reading, call Mark, now time.Time) (low bool) {
	for i, m := range a.meters {
		m.read(readings[i], call, now)
		low = low || m.isLow()
	}
	return low
}

// Wait returns how long the next call should wait. Answers that are yet to come may
// shorten that, down to least.
func (a *Account) Wait(now time.Time) (wait, least time.Duration) {
	for _, m := range a.meters {
		wait, least = max(wait, m.wait(a.latest, now)), max(least, m.leastWait(now))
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

// costMemory is the calls over which a cost is averaged. Fewer follows a change
// sooner, and is misled more by uneven calls.
const costMemory = 32

// A cost is the mean of what a quota falls by for each call.
type cost struct{ spent, calls float64 }

// guess returns a cost that the first measurement all but replaces.
func guess(each float64) cost {
	const weight = 0.1
	return cost{weight * each, weight}
}

func (c *cost) add(spent float64, calls int) {
	kept := min(1, costMemory/c.calls)
	c.spent, c.calls = kept*c.spent+spent, kept*c.calls+float64(calls)
}

func (c *cost) each() float64 { return max(c.spent/c.calls, 0) }

// seconds converts s, and bounds what a stranger's figures can come to.
func seconds(s float64) time.Duration {
	return time.Duration(max(0, min(s, time.Hour.Seconds())) * float64(time.Second))
}
