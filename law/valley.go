package law

import (
	"fmt"
	"time"
)

// A small heap is collected very often, and each collection has a cost of its own. Tasks that are in
// flight keep what they have allocated, so enough of them make the heap larger and the collections
// rarer. A few more make no difference, so no trial would find that: the valley must be leapt.
const (
	// The collector is the bottleneck above manyCollections a second. Fewer spends memory on a smaller gain.
	manyCollections = 300

	// The leap is to as many tasks as end in farSide, and they are doubled for as long as that is too few.
	// Longer holds more memory.
	farSide = 20 * time.Millisecond

	// The limit stays on the far side while the rate is valleyGain times what it was, and there are more than
	// fewCollections a second. Less of either holds memory, and loads a server, for nothing.
	valleyGain     = 1.1
	fewCollections = 20

	// A look at the collector lasts for valleyLook, which holds a few collections. After a leap the first lasts
	// for heapGrowth, and each is twice the last, up to longestValleyLook. Shorter looks judge the cost of
	// new pages, and longer ones are later to go back.
	valleyLook        = 8 * time.Millisecond
	heapGrowth        = 50 * time.Millisecond
	longestValleyLook = 8 * heapGrowth

	// It takes poorLooks in a row to go back while the cores are busy, since tasks that wait for a core
	// are late to report. More holds a useless leap for longer.
	poorLooks = 3

	// A leap that gained nothing is tried again once the limiter is valleyBackoff times as old.
	// Less wastes more where tasks keep little of what they allocate.
	valleyBackoff = 8
)

// A valley watches the collector, and keeps the limit above the range where that is the bottleneck.
type valley struct {
	since   mark          // the start of this look
	retryAt time.Duration // the limiter's age
	leap    leap          // the zero value unless the search is held on the far side
}

// A mark is the counts at one age of the limiter.
type mark struct {
	age               time.Duration
	done, collections int64
}

func markOf(o Observation) mark { return mark{o.Age, o.Done, o.Collections} }

// A leap is a stay on the far side.
type leap struct {
	from, to int
	rate     float64 // in the valley
	look     time.Duration
	poor     int // looks in a row
	hasPaid  bool
}

// watchCollector leaps the valley or goes back. It returns why, or "" if it does neither.
func (s *search) watchCollector(o Observation) string {
	v, l := &s.valley, &s.valley.leap
	if v.since.collections == 0 { // there may have been no reading yet
		v.since = markOf(o)
	}
	lasted := o.Age - v.since.age
	if lasted < max(valleyLook, l.look) {
		return ""
	}
	rate := float64(o.Done-v.since.done) / lasted.Seconds()
	collections := float64(o.Collections-v.since.collections-1) / lasted.Seconds() // whole gaps
	v.since = markOf(o)

	isLocal := o.CPU > ownBottleneck*min(o.Cores, float64(o.Running))
	isInValley := collections > manyCollections && isLocal && o.Bound && s.limit < s.ceiling
	to := int(rate * farSide.Seconds())
	switch {
	case l.to > 0 && !l.goesOn(rate, collections, isLocal):
		return s.leapBack(o)
	case l.to > 0 && isInValley:
		l.to = 2 * s.limit
	case isInValley && to >= 2*s.limit && o.Age >= v.retryAt:
		*l = leap{from: s.limit, to: to, rate: rate, look: heapGrowth}
	default:
		return ""
	}
	s.state = holding{}
	s.holdAt(o, l.to)
	return fmt.Sprintf("the heap is collected %.0f times a second, and more tasks may enlarge it", collections)
}

// goesOn takes a look at the far side, and reports whether to stay there.
func (l *leap) goesOn(rate, collections float64, isLocal bool) bool {
	l.look = min(2*l.look, longestValleyLook)
	if rate > valleyGain*l.rate && collections > fewCollections {
		l.poor, l.hasPaid = 0, true
		return true
	}
	l.poor++
	return isLocal && l.poor < poorLooks
}

func (s *search) leapBack(o Observation) string {
	v := &s.valley
	if !v.leap.hasPaid {
		v.retryAt = valleyBackoff * o.Age
	}
	s.holdAt(o, v.leap.from)
	v.leap = leap{}
	return "a larger heap gains nothing"
}
