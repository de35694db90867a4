package fleet

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	// leastShare is what a worker starts with, however many there are, and until they are counted.
	leastShare = 2

	// patience is how long a worker keeps to its share while no job ends. Longer leaves a fleet
	// of slow jobs idle; shorter swamps a slow server.
	patience = time.Minute

	// Jobs that use this share of a core each are computing, and load only their own machine.
	computing = 0.5
)

// A Share is a law that holds another to one worker's share of the start. Until a job has ended
// a law can only guess, and the guesses of a fleet would add up.
type Share struct {
	law.Law
	workers atomic.Int64 // 0 until they are counted
	over    bool
}

// SetWorkers says how many share the start. It may be called while the law is in use.
func (s *Share) SetWorkers(n int) { s.workers.Store(int64(max(n, 1))) }

// Decide is [law.Law.Decide].
func (s *Share) Decide(o law.Observation) (law.Decision, bool) {
	s.over = s.over || o.Ended.Tasks > 0 || o.Done > 0 || o.Quiet > patience
	most := max(leastShare, o.Min, o.Limit)
	if n := int(s.workers.Load()); n > 0 {
		most = max(most, law.Guess/n)
	}
	if o.Running > 0 && o.CPU >= computing*float64(o.Running) {
		most = max(most, int(math.Ceil(o.Cores)))
	}
	if s.over || most >= o.Max {
		return s.Law.Decide(o)
	}
	o.Max = most
	d, decided := s.Law.Decide(o)
	if d.Limit == most && most < law.Guess {
		d.Reason = "starting with this worker's share of the fleet's jobs"
	}
	return d, decided
}
