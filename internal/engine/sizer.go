package engine

import (
	"math"
	"time"
)

const (
	// A slow chunk may only have lost its core, so it shrinks the next by just one part in shrinkParts. Fewer
	// parts send workers to the lock more often while the collector is busy; more recall more chunks.
	shrinkParts = 8

	// A call is not made larger once it takes longestCall, or a share of the time that
	// the job has run, unless its own cost still dominates. Larger calls amortise
	// more; but they risk timeouts, slow the law, and end the job less evenly.
	longestCall = time.Second
	shareOfAge  = 8

	// Calls first climb, climbStep times larger at each step, until they take amortised times
	// their own cost; or, if that is over briefCall, until they take roughlyAmortised times it.
	// More of any suits a long job sooner, and leaves a short one fewer calls to share out.
	// Larger steps also give less warning of a shortage of memory.
	climbStep                   = 4
	amortised, roughlyAmortised = 32, 8
	briefCall                   = 64 * time.Millisecond

	// worthwhile is the share of an item's cost that doubling a call must save.
	// Less gains a little speed for much larger calls.
	worthwhile = 0.025

	// plainSaving is a saving that one call of each size is enough to show.
	plainSaving = 0.25

	// sizeSamples is how many calls of each size settle a close comparison.
	sizeSamples = 3

	// The tasks between trials double from firstRest to longestRest while trials are lost.
	// More runs fewer calls of a worse size, and is later to follow a change.
	firstRest, longestRest = 8, 128
)

// A sizer sizes tasks by time: it doubles them at most while it knows little, and shrinks
// them when they overrun.
//
// A call that takes its items as a whole may also have a cost of its own, such
// as a round trip, that no time target can know. The sizer first estimates that cost
// from calls of growing size, and climbs to a size that makes it small. From then on it
// now and then tries another size beside the usual one, under the same load, and keeps
// the larger only if that makes an item cheaper.
type sizer struct {
	size, max int
	fixed     bool
	whole     bool

	usual, other costs
	trial        int // the other size; 0 between trials
	issued       int // tasks since the trial began or ended
	rest         int // tasks between trials
	lost         int // trials
	climbing     bool
	quickest     timing // of all calls in the climb
	frugal       int    // the size at which a call takes roughlyAmortised times its own cost

	bound
}

// A timing is the items of a call, and its nanoseconds.
type timing struct{ items, took float64 }

// costs is a mean of nanoseconds an item.
type costs struct {
	mean float64
	n    int
}

func (c *costs) add(cost float64) {
	c.n++
	c.mean += (cost - c.mean) / float64(min(c.n, 2*sizeSamples))
}

// newSizer returns a sizer that starts from one item, and stays at or under most.
func newSizer(most int, whole bool) sizer {
	return sizer{size: 1, max: most, bound: bound{most: most}, whole: whole, climbing: whole}
}

// fixedSizer returns a sizer that always gives n.
func fixedSizer(n int) sizer { return sizer{size: n, max: n, bound: bound{most: n}, fixed: true} }

// Size is the usual size.
func (s *sizer) Size() int { return s.size }

// Next is the size for the next task.
func (s *sizer) Next() int {
	if s.trial != 0 && s.issued%2 == 0 && s.issued < 2*sizeSamples {
		return s.trial
	}
	return s.size
}

// Issue notes that the next task has started.
func (s *sizer) Issue() { s.issued++ }

// Climbing reports whether the calls' own cost is still being estimated.
func (s *sizer) Climbing() bool { return s.climbing && s.size < s.max }

// Set changes the usual size, unless it is fixed.
func (s *sizer) Set(n int) {
	n = max(1, min(n, s.max))
	if n != s.size && !s.fixed {
		s.size, s.usual, s.trial, s.issued, s.wanted = n, costs{}, 0, 0, 0
	}
}

// Varies reports whether the times of tasks can change their size.
func (s *sizer) Varies() bool { return !s.fixed && s.most > 1 }

// Largest is the size of the largest tasks that are now being issued.
func (s *sizer) Largest() int { return max(s.size, s.trial) }

// Smallest is the least size that does not waste much on a call's own cost.
func (s *sizer) Smallest() int { return max(1, s.frugal) }

// Observe takes the time of n items.
func (s *sizer) Observe(n int, took time.Duration, job progress) {
	s.relax(n)
	if s.trial != 0 && s.issued >= 4*sizeSamples && (s.fixed || n == s.size) {
		s.issued = 0 // some of its tasks ran short of items
	}
	cost := float64(max(took, 1)) / float64(n)
	if s.climbing && (s.quickest.items == 0 || float64(took) < s.quickest.took) {
		s.quickest = timing{float64(n), float64(took)}
	}
	switch {
	case n == s.trial && n > s.size && n <= s.wanted:
		s.size, s.usual, s.trial = n, costs{}, 0
	case s.fixed:
	case !s.whole:
		least, most := s.size-max(s.size/shrinkParts, 1), max(2*n, s.size)
		s.Set(max(least, int(min(float64(job.chunkTime())/cost, float64(most)))))
	case took < job.chunkTime()/2 && n >= s.size && n < s.max && job.roomy:
		s.Set(2 * n)
	case n == s.size && took > 2*shortChunk && s.usual.n > 0 && cost > 8*s.usual.mean: // the items have slowed
		s.Set(int(float64(n) * s.usual.mean / cost))
	case n == s.size:
		s.usual.add(cost)
		s.step(job)
	case n == s.trial:
		s.other.add(cost)
		s.step(job)
	}
}

// step judges the trial if it can be, or starts one that is due.
func (s *sizer) step(job progress) {
	switch {
	case s.trial == 0 && s.climbing:
		s.try(climbStep, job)
	case s.trial == 0 && s.issued >= s.rest:
		s.try([]float64{2, 0.5}[s.lost%2], job)
	case s.trial == 0 || s.other.n == 0 || s.usual.n == 0:
	case s.climbing:
		s.climb(job)
	default:
		s.compare(job)
	}
}

// climb takes the next step towards the size at which a call's own cost is small. It takes
// a call's time to lie on the line through the quickest call and the trial.
func (s *sizer) climb(job progress) {
	goal, q, items := math.Inf(1), s.quickest, float64(s.trial)
	if took := s.other.mean * items; items > q.items && took > q.took {
		perItem := (took - q.took) / (items - q.items)
		own := q.took - q.items*perItem
		goal = (min(amortised*own, max(roughlyAmortised*own, float64(briefCall)), float64(longestCall)) - own) / perItem
		s.frugal = int(max(0, min((roughlyAmortised-1)*own/perItem, float64(s.max))))
	}
	switch {
	case !job.roomy:
		s.lose()
	case goal > climbStep*items:
		s.accept()
		s.try(climbStep, job)
	default:
		s.Set(max(s.size, int(max(goal, 0))))
		s.climbing, s.trial, s.issued, s.rest = false, 0, 0, firstRest
	}
}

// compare keeps the better of the two sizes, once that is clear.
func (s *sizer) compare(job progress) {
	by, saved := float64(s.trial)/float64(s.size), 1-s.other.mean/s.usual.mean
	if by < 1 {
		saved = 1 - s.usual.mean/s.other.mean
	}
	switch {
	case saved <= plainSaving && saved >= -2*plainSaving && s.other.n < sizeSamples:
	case by > 1 && saved > worthwhile:
		s.accept()
		s.try(2, job)
	case by < 1 && saved <= 0:
		s.accept()
		s.try(0.5, job)
	default:
		s.lose()
	}
}

func (s *sizer) try(by float64, job progress) {
	took := time.Duration(s.usual.mean * float64(s.size))
	if by > 1 && !s.climbing && took > job.age/(2*shareOfAge) && took <= longestCall/2 {
		return // not yet
	}
	if by > 2 && took > longestCall/climbStep {
		by = 2
	}
	n := max(1, min(int(float64(s.size)*by), s.max))
	if n == s.size || by > 1 && (!job.roomy || took > longestCall/2) || by < 1 && took < 2*job.chunkTime() {
		s.lose()
		return
	}
	s.trial, s.other, s.issued = n, costs{}, 0
}

func (s *sizer) accept() {
	s.size, s.usual = s.trial, s.other
	s.trial, s.issued, s.rest, s.lost = 0, 0, 0, s.lost+s.lost%2
}

func (s *sizer) lose() {
	s.lost++
	s.climbing, s.trial, s.issued, s.rest = false, 0, 0, min(2*s.rest+firstRest, longestRest)
}
