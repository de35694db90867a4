package shed

import (
	"cmp"
	"math"
	"time"
)

const (
	// price is the share by which the rate must rise, for each share that the limit does.
	// A lower one trades latency for the last few percent of goodput.
	price = 0.2

	// Steps are in the logarithm of the limit. The smallest is fineStep, or noisyStep times
	// the spread of the calls' times. Smaller ones lose less, and take longer to judge.
	boldStep  = math.Ln2
	fineStep  = 0.08
	noisyStep = 0.25

	// The first limit is firstShare of what the server seems to have room for, and from
	// one shallowestCut to one deepestCut of the pile. A lower one idles more workers; a
	// higher one may leave a queue, and so not show how long calls take with none.
	firstShare    = 0.75
	shallowestCut = 8
	deepestCut    = 32

	// roughNoise is the error that will do for a round of the opening. Less makes that longer.
	roughNoise = 0.25

	// A round has from minRound calls to the greater of maxRound and four for each slot.
	// Longer rounds wander less, and follow a change more slowly.
	minRound = 8
	maxRound = 600

	// After a trial that lost a share of the rate, the best limit is held for rest times
	// that share of the trial's calls. Less finds a change sooner, and loses more goodput.
	rest = 40
)

// A search keeps the limit of an overloaded server where more would gain too little.
//
// It opens with a low limit, which shows how long calls take with no queue, and raises
// that quickly until they slow down. From then on it measures the best limit, tries one a
// step away, and keeps the better.
type search struct {
	min   int
	round round

	opened   bool
	unqueued round   // the calls of the opening, and its last limit
	pile     int     // calls that have succeeded, of those that ran before the search
	drain    float64 // how many of them did in a second

	best round
	step float64 // negative for down
	owed int     // calls for which the best limit is to be held
	won  bool    // the last trial did
}

// A round is the calls that have ended under one limit.
type round struct {
	limit int
	skip  int     // ends to let pass first, while the last limit's effects wear off
	doubt float64 // the spread of earlier rounds, since a few calls may be alike by chance
	least int     // calls to measure

	busy          int // slots, summed over the ends of calls
	calls, failed int
	took, squares float64 // seconds
}

func newSearch(least int) *search {
	s := &search{min: least, step: boldStep / 2}
	s.begin(least, 0)
	return s
}

// drained notes the end of a call from before the search. The server is at full stretch
// while the first half of those end, so they suggest the first limit.
func (s *search) drained(c *call, elapsed time.Duration, running int) {
	if c.failed || s.pile >= running {
		return
	}
	s.pile++
	s.drain = float64(s.pile) / max(elapsed, minLate).Seconds()
	if s.unqueued.calls+s.round.calls == 0 {
		pile := s.pile + running
		room := int(firstShare * s.drain * c.route.usual.Seconds())
		s.begin(max(s.min, pile/deepestCut, min(room, pile/shallowestCut)), 0)
	}
}

func (s *search) begin(limit, least int) {
	doubt := s.round.doubt
	if s.round.calls > 0 {
		doubt = max((doubt+s.round.spread())/2, s.round.spread())
	}
	s.round = round{limit: limit, skip: limit, least: max(least, limit, minRound), doubt: doubt}
}

// measured reports whether the opening is over, and a round has followed it.
func (s *search) measured() bool { return s.best.calls > 0 }

// see notes the end of a call that started under the search.
func (s *search) see(c *call, running int) {
	r := &s.round
	if running > r.limit {
		return
	}
	if r.skip > 0 {
		r.skip--
		return
	}
	r.add(c, running)
	switch {
	case r.limit == s.best.limit && r.calls >= minRound && r.slower(s.best, 3): // the server has less room
		s.best, s.step, s.owed = *r, -boldStep, 0
		s.begin(r.limit, 0)
	case r.calls < r.least:
	case !s.opened:
		s.open()
	case s.measured() && r.limit != s.best.limit:
		s.judge()
	case !r.full():
		s.begin(r.limit, 0) // there is nothing to learn from a lull
	case s.precise(4):
		s.best = *r
		s.try()
	}
}

// precise reports whether the round has measured its rate to one part of the step.
func (s *search) precise(parts float64) bool {
	return s.round.noise() < math.Abs(s.step)/parts || s.round.calls >= max(maxRound, 4*s.round.limit)
}

// judge ends a trial, once it is clear how it went.
func (s *search) judge() {
	r := s.round
	change := math.Log(r.rate() / s.best.rate())
	gain := change - price*math.Log(float64(r.limit)/float64(s.best.limit))
	noise := math.Hypot(r.noise(), s.best.noise())
	if gain > -2*noise && gain < 3*noise && !s.precise(6) {
		return
	}
	size, up := math.Abs(s.step), s.step > 0
	if up && gain > noise/2 || !up && gain > 0 { // in doubt, the lower limit is the safer
		if s.won || up && gain > 3*noise {
			s.step = math.Copysign(min(2*size, boldStep), s.step)
		}
		s.best, s.won = r, true
		s.begin(r.limit, 0) // it may have won by luck, which must not raise the bar for the next
		return
	}
	if gain < -noise {
		size /= 2
	}
	finest := max(fineStep, noisyStep*min(s.best.spread(), 1.5))
	s.step, s.won = math.Copysign(max(size, finest), -s.step), false
	harm := max(0, -change)
	if s.best.limit <= s.min { // a rest delays no lower trial, so let it pay for the latency too
		harm = max(harm, math.Log(r.mean()/s.best.mean())/2)
	}
	s.owed += int(rest * min(harm, 1) * min(finest/size, 1) * float64(r.calls+r.limit))
	if !up { // a limit that may be too low is not held
		s.begin(s.best.limit, 0)
		return
	}
	s.begin(s.best.limit, s.owed)
	s.owed = 0
}

// open takes the next step of the opening.
func (s *search) open() {
	r, all := s.round, &s.unqueued
	if r.noise() > roughNoise && r.calls < maxRound {
		return
	}
	slower := all.calls > 0 && r.slower(*all, 1)
	if slower && (r.rate() > firstShare*s.drain || r.mean() > 3*all.mean()) || r.busy < r.calls*r.limit/2 {
		s.opened = true
		s.begin(max(s.min, all.limit, int(math.Round(max(r.rate(), s.drain)*cmp.Or(all.mean(), r.mean())))), 0)
		return
	}
	if !slower {
		all.limit, all.calls, all.took, all.squares = r.limit, all.calls+r.calls, all.took+r.took, all.squares+r.squares
	}
	s.begin(max(2*r.limit, int(s.drain*all.mean())), 0)
}

func (s *search) try() {
	from := s.best.limit
	if from <= s.min {
		s.step = math.Abs(s.step)
	}
	to := int(math.Round(float64(from) * math.Exp(s.step)))
	if to == from {
		to += int(math.Copysign(1, s.step))
	}
	s.begin(max(to, s.min), 0)
}

func (r *round) add(c *call, running int) {
	took := max(c.took, 1).Seconds()
	r.calls++
	r.busy += min(running+1, r.limit)
	if c.failed {
		r.failed++
	}
	r.took += took
	r.squares += took * took
}

// rate is the successes a second, by Little's law. One is added so that it is never 0.
func (r *round) rate() float64 {
	succeeded := float64(r.calls-r.failed+1) / float64(r.calls+1)
	return succeeded * float64(r.busy) / r.took
}

func (r *round) mean() float64 { return r.took / float64(max(r.calls, 1)) }

// slower reports whether calls took longer than in other, by a fair share and so many errors.
func (r *round) slower(other round, errors float64) bool {
	return r.mean() > other.mean()*(1+roughNoise+errors*math.Hypot(r.noise(), other.noise()))
}

// full reports whether the limit was holding calls back.
func (r *round) full() bool { return float64(r.busy) > 0.9*float64(r.calls*r.limit) }

// spread is the standard deviation of a call's time, over its mean.
func (r *round) spread() float64 {
	return math.Sqrt(max(0, r.squares*float64(r.calls)/(r.took*r.took)-1))
}

// noise is the standard error of rate, as a share of it.
func (r *round) noise() float64 {
	odds := float64(r.failed) / float64(r.calls-r.failed+1)
	spread := max(r.spread(), r.doubt)
	return math.Sqrt((spread*spread + odds) / float64(r.calls))
}

// typical is the length of the call that a slot is found running.
func (r *round) typical() time.Duration {
	return time.Duration(r.squares / r.took * float64(time.Second))
}
