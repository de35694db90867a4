package engine

// A size that was refused is tried again after minPatience calls, and after about twice
// as many each time, up to maxPatience. More is refused less, and is later to find
// that the refusal had another cause, such as an outage.
const minPatience, maxPatience = 8, 1024

// A bound is what a sizer knows of the largest call that the other side takes.
type bound struct {
	most     int // the sizer's max, before any call was refused for its size
	wanted   int // its size, to which it returns as soon as calls get through
	proven   int // the largest call that has succeeded since
	patience int // calls of max that must succeed before it is raised
	calm     int // those that have

	before *sizer // as it was before a bound that may yet be taken back
}

// Max is the most items that a task may now have.
func (s *sizer) Max() int { return s.max }

// Untried reports whether a call of n is larger than any that has succeeded, if one has.
func (s *sizer) Untried(n int) bool { return s.proven > 0 && n > s.proven }

// Bound keeps calls to n items for a while, since more were refused.
func (s *sizer) Bound(n int) {
	if n >= s.max {
		return
	}
	if s.before == nil {
		s.before = new(*s)
	}
	if s.Untried(s.max) {
		s.patience *= 4
	}
	s.patience = max(minPatience, min(s.patience, maxPatience))
	s.wanted, s.proven, s.calm = max(s.wanted, s.size), min(n, s.proven), 0
	s.size, s.max, s.usual = n, n, costs{}
	s.lose()
}

// Unbind takes back a bound that has not yet lasted for its patience.
func (s *sizer) Unbind() {
	if s.before != nil {
		*s = *s.before
		s.issued = 0
	}
}

// relax notes a call of n that succeeded, and doubles a bound that has been kept for long enough.
func (s *sizer) relax(n int) {
	if n > s.max { // it began before the bound, and shows that to be wrong
		s.Unbind()
	}
	s.proven = max(s.proven, n)
	if n < s.max || s.max == s.most {
		return
	}
	if s.calm++; s.calm > s.patience {
		s.max += min(s.max, s.most-s.max)
		s.calm, s.patience, s.before = 0, s.patience/2, nil
		if s.size < s.wanted { // a few calls try it, and not all that are in flight
			s.trial, s.other, s.issued = min(s.max, s.wanted), costs{}, 0
		}
	}
}
