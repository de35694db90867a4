package law

import (
	"fmt"
	"math"
	"time"
)

// A small heap is collected very often, and each collection has a cost of its own. Tasks that are in
// flight keep what they have allocated, so enough of them make the heap larger and the collections
// rarer. A few more make no difference, so no trial would find that: the valley must be leapt.
const (
	// The collector is the bottleneck above manyCollections a second. Fewer spends memory on a smaller gain.
	manyCollections = 200

	// Tasks that only compute leap to farSide times the items that end between collections, and at most
	// to farthest. More of either holds more memory, and floods a server if later items call one.
	farSide  = 12
	farthest = 8 * Guess

	// The limit stays there while the rate is valleyGain times what it was, the items between collections are heapGain
	// times as many, and the CPU's use is over stillBusy of what it was. Less of any keeps the tasks for nothing.
	valleyGain = 1.1
	heapGain   = 1.5
	stillBusy  = 0.5

	// A look at the collector lasts for valleyLook, which holds a few collections. After a leap the first lasts
	// for heapGrowth, and each is twice the last, up to longestValleyLook. Shorter looks judge the cost of
	// new pages, and longer ones are later to go back.
	valleyLook        = 8 * time.Millisecond
	heapGrowth        = 50 * time.Millisecond
	longestValleyLook = 8 * heapGrowth

	// It takes poorLooks in a row to go back, since tasks that wait for a core are late to report.
	// More holds a useless leap for longer.
	poorLooks = 3

	// A leap that gained nothing is tried again once the limiter is valleyBackoff times as old.
	// Less wastes more where tasks keep little of what they allocate.
	valleyBackoff = 8
)

// A valley watches the collector, and keeps the limit above the range where that is the bottleneck.
type valley struct {
	since   mark // the start of this look
	isOwn   bool // tasks have been seen to compute while too many ran for other goroutines' CPU use to pass for theirs
	retryAt time.Duration
	stay    stay // the zero value unless the search is held on the far side
}

// A mark is the counts at one moment.
type mark struct {
	clock             time.Duration
	done, collections int64
}

func markOf(o Observation) mark { return mark{o.Clock, o.Done, o.Collections} }

// A stay is a time on the far side.
type stay struct {
	from, to           int
	rate, between, cpu float64 // in the valley
	look               time.Duration
	poor               int // looks in a row
	hasPaid            bool
}

// watchCollector leaps the valley or goes back. It returns why, or "" if it does neither.
func (s *search) watchCollector(o Observation) string {
	v := &s.valley
	if v.since.collections == 0 { // there may have been no reading yet
		v.since = markOf(o)
	}
	m := s.gauge.latest
	v.isOwn = v.isOwn || m.computes(o) && m.inFlight > burstSlack*o.Cores
	most := Guess // the garbage may be another goroutine's, and the tasks may be calling a server
	if v.isOwn {
		most = farthest
	}
	isAcross, lasted := v.stay.to > 0, o.Clock-v.since.clock
	if isAcross && o.Elapsed >= busyTrip && o.CPU < stillBusy*v.stay.cpu {
		return s.leapBack(o)
	}
	if lasted < max(valleyLook, v.stay.look) {
		return ""
	}
	rate := float64(o.Done-v.since.done) / lasted.Seconds()
	collections := max(float64(o.Collections-v.since.collections-1), 0) / lasted.Seconds() // of whole gaps
	isDeep := collections > manyCollections && o.Bound && mayLoadFreely(o)
	v.since = markOf(o)

	between := max(rate, m.rate) / collections // a count lags behind chunks that have lost their cores
	switch {
	case isAcross && !v.stay.goesOn(rate, between):
		return s.leapBack(o)
	case !isDeep, s.limit >= min(most, s.ceiling), between > farthest/2:
		return ""
	case isAcross && collections < 2*manyCollections: // it is nearly out
		return ""
	case isAcross:
		v.stay.to = min(max(int(farSide*v.stay.between), 2*s.limit), most)
	case m.computes(o) && s.limit < Guess && o.Age >= v.retryAt:
		to := min(max(int(farSide*between), 2*s.limit), most)
		v.stay = stay{from: s.limit, to: to, rate: rate, between: between, cpu: o.CPU, look: heapGrowth}
	default:
		return ""
	}
	s.state = holding{}
	s.holdAt(o, v.stay.to)
	return fmt.Sprintf("the heap is collected %.0f times a second, and more tasks may enlarge it", collections)
}

// mayLoadFreely is false if the user has bounded the slowdown, and so has a server in mind.
func mayLoadFreely(o Observation) bool { return o.MaxSlowdown == 0 || math.IsInf(o.MaxSlowdown, 1) }

// goesOn takes the rate of a look and its items between collections, and reports whether to stay.
func (s *stay) goesOn(rate, between float64) bool {
	s.look = min(2*s.look, longestValleyLook)
	if s.poor++; rate > valleyGain*s.rate && between > heapGain*s.between {
		s.poor, s.hasPaid = 0, true
	}
	return s.poor < poorLooks
}

func (s *search) leapBack(o Observation) string {
	v := &s.valley
	if !v.stay.hasPaid {
		v.retryAt = valleyBackoff * o.Age
	}
	s.holdAt(o, v.stay.from)
	v.stay = stay{}
	return "a larger heap gains nothing"
}
