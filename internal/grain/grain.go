// Package grain chooses how many items go into one task.
package grain

import "time"

const (
	// Target is how long a chunk should take. Handing one out costs a fraction of
	// a microsecond; a longer target wastes less on that, and shares work less evenly.
	Target = 100 * time.Microsecond

	// A call is not made larger once it takes longest, or a share of the time that
	// the job has run, unless its own cost still dominates. Larger calls amortise
	// more; but they risk timeouts, slow the law, and end the job less evenly.
	longest    = time.Second
	shareOfAge = 8

	// worthwhile is the share of an item's cost that doubling a call must save.
	// Less gains a little speed for much larger calls.
	worthwhile = 0.025

	// plain is a saving that one call of each size is enough to show.
	plain = 0.25

	// samples is how many calls of each size settle a close comparison.
	samples = 3
)

// A Sizer sizes tasks by time: it at most doubles them, and shrinks them at once.
//
// A call that takes its items as a whole may also have a cost of its own, such
// as a round trip, that no time target can know. So for those it now and then
// tries another size beside the usual one, under the same load, and keeps the
// larger only if that makes an item cheaper.
type Sizer struct {
	size, max int
	fixed     bool
	whole     bool

	usual, other costs
	trial        int     // the other size; 0 between trials
	issued       int     // tasks since the trial began or ended
	rest         int     // tasks between trials
	lost         int     // trials
	saved        float64 // the share of an item's cost that a larger size has saved, at the least
}

// A Job is what a Sizer needs to know of the job so far.
type Job struct {
	Age   time.Duration
	Roomy bool // memory would allow larger tasks
}

// costs is a mean of nanoseconds an item.
type costs struct {
	mean float64
	n    int
}

func (c *costs) add(cost float64) {
	c.n++
	c.mean += (cost - c.mean) / float64(min(c.n, 2*samples))
}

// New returns a Sizer that starts from one item, and stays at or under most.
func New(most int, whole bool) Sizer { return Sizer{size: 1, max: most, whole: whole, saved: 1} }

// Fixed returns a Sizer that always gives n.
func Fixed(n int) Sizer { return Sizer{size: n, max: n, fixed: true} }

// Size is the usual size.
func (s *Sizer) Size() int { return s.size }

// Next is the size for the next task.
func (s *Sizer) Next() int {
	if s.trial != 0 && s.issued%2 == 0 && s.issued < 2*samples {
		return s.trial
	}
	return s.size
}

// Issue notes that the next task has started.
func (s *Sizer) Issue() { s.issued++ }

// Climbing reports whether each larger size still makes items much cheaper.
func (s *Sizer) Climbing() bool { return s.whole && s.lost == 0 && s.size < s.max && s.saved > plain }

// Set changes the usual size, unless it is fixed.
func (s *Sizer) Set(n int) {
	if n = max(1, min(n, s.max)); n != s.size && !s.fixed {
		s.size, s.usual, s.trial, s.issued = n, costs{}, 0, 0
	}
}

// Observe takes the time of n items.
func (s *Sizer) Observe(n int, took time.Duration, j Job) {
	cost := float64(max(took, 1)) / float64(n)
	switch {
	case s.fixed:
	case !s.whole:
		s.Set(int(min(float64(Target)/cost, float64(max(2*n, s.size)))))
	case took < Target/2 && n >= s.size && n < s.max && j.Roomy:
		s.Set(2 * n)
	case n == s.size && took > 2*Target && s.usual.n > 0 && cost > 8*s.usual.mean: // the items have slowed
		s.Set(int(float64(n) * s.usual.mean / cost))
	case n == s.size:
		s.usual.add(cost)
		s.step(j)
	case n == s.trial:
		s.other.add(cost)
		s.step(j)
	}
}

// step judges the trial if it can be, or starts one that is due.
func (s *Sizer) step(j Job) {
	if s.trial == 0 {
		if s.issued >= s.rest {
			s.try([]float64{2, 0.5}[s.lost%2], j)
		}
		return
	}
	if s.issued >= 4*samples {
		s.issued = 0 // some of its tasks ran short of items
	}
	if s.other.n == 0 || s.usual.n == 0 {
		return
	}
	by, saved := float64(s.trial)/float64(s.size), 1-s.other.mean/s.usual.mean
	if by < 1 {
		saved = 1 - s.usual.mean/s.other.mean
	}
	if saved <= plain && saved >= -2*plain && s.other.n < samples {
		s.saved = min(s.saved, saved)
		return
	}
	if larger := saved > worthwhile; larger != (by > 1) || by < 1 && saved > 0 {
		s.lose()
		return
	}
	s.size, s.usual, s.saved = s.trial, s.other, min(s.saved, saved)
	s.trial, s.issued, s.rest, s.lost = 0, 0, 0, s.lost+s.lost%2
	switch {
	case by < 1:
		s.try(0.5, j)
	case s.Climbing() && saved > 0.7*(1-1/by): // the call's own cost is nearly all there is
		s.try(4, j)
	default:
		s.try(2, j)
	}
}

func (s *Sizer) try(by float64, j Job) {
	n := max(1, min(int(float64(s.size)*by), s.max))
	took := time.Duration(s.usual.mean * float64(s.size))
	if by > 1 && !s.Climbing() && took > j.Age/(2*shareOfAge) && took <= longest/2 {
		return // not yet
	}
	if n == s.size || by > 1 && (!j.Roomy || took > longest/2) || by < 1 && took < 2*Target {
		s.lose()
		return
	}
	s.trial, s.other, s.issued = n, costs{}, 0
}

func (s *Sizer) lose() {
	s.lost++
	s.trial, s.issued, s.rest = 0, 0, min(2*s.rest+8, 128)
}
