package fleet

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// regroup is the change in the fleet's size at which the law starts again. Less
	// of one is hidden from it by scaling, so that a large fleet's coming and going
	// does not keep it from learning.
	regroup = 1.25

	// stalled is how long no job may end before workers are left to their own laws,
	// which fill each machine with long jobs where one law would run sixteen in all.
	// Shorter lets them all swamp a slow server.
	stalled = 2 * time.Second

	// A fleet's limit counts as learnt once each slot has seen young jobs, and a new
	// law's first step from it is only to cautious times as much. More finds sooner
	// what newcomers add, and swamps a shared server at each change in the fleet.
	young    = 8
	cautious = 1.4
)

// A leader runs the law for a fleet. Time is an argument.
type leader struct {
	members map[uint64]*account
	plan    Plan
	sent    time.Time
	ended   time.Time // when a job last did, or none was running
	done    int64

	law          law.Law // nil while workers go by their own
	born, round  time.Time
	weight       int // of the fleet when the law started, which is the fleet that it sees
	limit, reach int // its decision, and the bound on its first climb
	pace         float64
	rising       bool // the workers have been given only part of it
	blind        bool // the workers' limits were reached in a stall
}

// An account is a worker's latest report, with the tally of the whole round.
type account struct {
	Report
	heard time.Time
}

func newLeader(id uint64, now time.Time) *leader {
	return &leader{members: map[uint64]*account{}, plan: Plan{Leader: id}, ended: now}
}

// hear takes a report, and says if the next plan should go out sooner, and when.
func (l *leader) hear(now time.Time, r Report) (wait time.Duration, sooner bool) {
	was, known := l.members[r.Worker]
	if r.Leaving {
		delete(l.members, r.Worker)
		return 0, false
	}
	if r.Setting != (setting{l.plan.Leader, l.plan.Setting}) {
		r.Tally = tally{}
	}
	woke := false
	if known {
		r.Tally.merge(was.Tally)
		l.done += r.Done - was.Done
		woke = was.Running == 0 && r.Running > 0
	}
	if r.Ended > 0 {
		l.ended = now
	}
	l.members[r.Worker] = &account{r, now}
	return l.sent.Add(l.shortest()).Sub(now), !known || woke && l.plan.Running == 0 || r.Tally.Refused > 0
}

func (l *leader) shortest() time.Duration { return max(fastest, turn*time.Duration(len(l.members))) }

// next consults the law, and returns the plan to send now.
func (l *leader) next(now time.Time) Plan {
	p := &l.plan
	p.Census = Census{}
	var sharers crew
	for id, a := range l.members {
		if now.Sub(a.heard) > overdue(p.Period) {
			delete(l.members, id)
			continue
		}
		p.Census = Census{p.Workers + 1, p.Running + a.Running, p.Limit + a.Limit}
		if a.Weight > 0 {
			sharers = append(sharers, a)
		}
	}
	p.Sharers = len(sharers)
	o := sharers.observe()
	if o.Running == 0 {
		l.ended = now
	}
	o.Quiet = max(now.Sub(l.ended)-p.Period, 0)

	switch {
	case len(sharers) == 0, len(sharers) == 1 && l.law == nil:
		l.law, p.Level, p.Reason = nil, 0, ""
	case o.Quiet > max(stalled, 16*o.Typical) || l.blind && l.ended.Before(l.sent):
		l.law, l.blind, p.Level, p.Reason = nil, true, 0, "no job has ended lately, so each worker finds its own limit"
	default:
		l.steer(now, sharers, o)
	}

	p.Period = slowest
	if len(sharers) > 1 && (o.Running > 0 || o.Bound) {
		p.Period = min(max(o.Typical, o.Quiet)/8, slowest)
	}
	p.Period, l.sent = max(p.Period, l.shortest()), now
	return *p
}

// steer shows the law the round so far, and sets the level by its limit.
func (l *leader) steer(now time.Time, sharers crew, o law.Observation) {
	switch grown := float64(sharers.weight()) / float64(l.weight); {
	case l.law == nil || grown > regroup || grown < 1/regroup:
		l.restart(now, sharers, o)
	case l.rising:
		l.rising, l.round = false, now
		l.plan.Setting++
		l.clear()
	default:
		o.Clock, o.Age, o.Elapsed, o.Done = time.Duration(now.UnixNano()), now.Sub(l.born), now.Sub(l.round), l.done
		o = scale(o, 1/grown)
		o.Max = max(o.Min, min(o.Max, l.reach))
		o.Limit = min(l.limit, o.Max)
		if d, ok := l.law.Decide(o); ok {
			l.apply(now, d, o)
		}
	}
	limit := int(math.Round(float64(l.limit) * float64(sharers.weight()) / float64(l.weight)))
	if l.rising {
		limit -= limit / 4
	}
	l.plan.Level, l.plan.Pace = sharers.level(limit), l.pace/float64(l.limit)
}

// restart starts a law from the limits that the workers have.
func (l *leader) restart(now time.Time, sharers crew, o law.Observation) {
	home := max(o.Min, min(max(o.Limit, sharers.filled()), o.Max))
	l.law, l.born, l.weight, l.done, l.reach = law.Knee(), now, sharers.weight(), 0, math.MaxInt
	if o.Done > young*int64(o.Limit) || l.blind {
		l.reach = int(math.Ceil(cautious * float64(home)))
	}
	l.blind, l.limit = false, 0
	o = law.Observation{Min: home, Max: o.Max}
	d, _ := l.law.Decide(o)
	l.apply(now, d, o)
}

// apply starts a round under d.
func (l *leader) apply(now time.Time, d law.Decision, o law.Observation) {
	d.Limit = max(o.Min, min(d.Limit, o.Max))
	if d.Limit != l.limit || d.Pace != l.pace {
		l.plan.Setting++
		l.plan.Reason = d.Reason
	}
	if l.limit != 0 && d.Limit != l.limit { // the first move is made
		l.reach = math.MaxInt
	}
	// The first worker to fill its share would time its jobs on a server that the
	// others have yet to load. So a leap stops a quarter short for one period.
	l.rising = l.limit != 0 && d.Limit-d.Limit/4 > l.limit
	l.limit, l.pace, l.round = d.Limit, d.Pace, now
	l.clear()
}

func (l *leader) clear() {
	for _, a := range l.members {
		a.Tally = tally{}
	}
}
