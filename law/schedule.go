package law

const (
	// A trial follows firstWait round trips at home. Each loss doubles that, up to usualWait,
	// or to as long as keeps the losses to trialCost of the throughput. Shorter waits find
	// new capacity sooner, and cost more where there is none.
	firstWait = 3
	usualWait = 12
	trialCost = 0.008

	// The first look past a plateau follows farWait calm round trips, and each later one comes
	// farBackoff times later in the calm. Sooner costs more on a server with a single knee.
	farWait    = 80
	farBackoff = 3
)

// A schedule says when the limiter next makes a trial on its own. Its times are round trips at home.
type schedule struct {
	next      float64 // the step of a trial that is due at once; 0 if there is none
	rise, cut turn
	calm      float64 // since the world last changed
	lookedFar float64 // how far into the calm the last look past a plateau was
	harmed    bool    // the last rise that lost lowered the rate

	interrupted float64 // the step of a climb that busy cores have just ended, or 0
	hasResumed  bool    // since a leap was last kept
}

// A turn is the wait for a trial in one direction.
type turn struct{ rested, wait float64 }

func (s *schedule) way(up bool) *turn {
	if up {
		return &s.rise
	}
	return &s.cut
}

func (s *schedule) pass(trips float64) {
	s.rise.rested += trips
	s.cut.rested += trips
	s.calm += trips
}

// interrupt notes that busy cores have ended a climb. They may have been busy only for a moment,
// with new connections, a collection or other work, so it has one more chance.
func (s *schedule) interrupt(step float64) {
	if !s.hasResumed {
		s.interrupted = step
	}
}

// resume makes that climb due, if the cores now have room for it.
func (s *schedule) resume(hasRoom bool) {
	if s.interrupted > 0 && hasRoom {
		s.next, s.hasResumed = s.interrupted, true
	}
	s.interrupted = 0
}

func (s *schedule) isLeapDue() bool { return s.next >= smallestLeap }

func (s *schedule) isFarLookDue() bool {
	return !s.harmed && s.calm > max(farWait, farBackoff*s.lookedFar)
}

func (t *turn) isDue() bool { return t.rested >= t.wait }

// pause gives neighbours the time to come back from a dip.
func (t *turn) pause() { t.wait = max(t.wait, t.rested+firstWait) }

// putOff follows a trial that lost so many round trips' worth of work.
func (t *turn) putOff(lost float64) {
	t.wait = min(max(2*t.wait, firstWait)*(1+lost), max(usualWait, lost/trialCost))
}
