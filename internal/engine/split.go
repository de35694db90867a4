package engine

// Once a batch of a size that has succeeded is refused, the server is taken to be busy for the next
// busyCalls successes. Fewer blames more of a busy server's refusals on size; more is later to find a real bound.
const busyCalls = 16

// A split tells batches that are too large from a server that is too busy. The cures are
// opposed: to a server that limits its calls, smaller batches are only more load.
type split struct {
	busy int // successes to go

	// Just one batch at a time is halved on suspicion, so that the others show whether whole ones get through.
	halving bool
	lo      int  // of that batch
	passed  bool // one has, since its latest refusal
}

// suspects reports whether a refusal of n items is likelier to be for their number than for the load.
func (p *split) suspects(z *sizer, n int) bool { return z.Untried(n) && p.busy == 0 }

// refused notes that the first n items of s were refused, and returns how many to try next, or 0 for all.
// Only that front is tried, so a server that is down gets no more calls than it would for the whole.
func (p *split) refused(z *sizer, s span, n int, toldToWait bool) (front int) {
	half := (n + 1) / 2
	if p.suspects(z, n) && !toldToWait {
		front = max(half, z.proven)
		z.Bound(front)
		return front
	}
	if n <= z.proven { // so smaller batches were no cure
		z.Unbind()
		p.busy = busyCalls
	}
	if s.refusals > 1 && (!p.halving || p.lo == s.lo) {
		p.halving, p.lo, p.passed = true, s.lo, false
		return half
	}
	return 0
}

// succeeded bounds the size if s is a front that got through where no whole batch did.
func (p *split) succeeded(z *sizer, s span) {
	p.busy = max(p.busy-1, 0)
	switch n := s.hi - s.lo; {
	case s.front == 0:
		p.passed = p.passed || n > z.Size()/2
	case p.halving && p.lo == s.lo && !p.passed:
		z.Bound(n)
	}
	p.release(s)
}

// release lets another batch be halved, if s was the one.
func (p *split) release(s span) { p.halving = p.halving && p.lo != s.lo }
