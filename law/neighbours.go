package law

import "math"

const (
	// A limiter is alone once a move of its own has shown an elasticity under soleElasticity, by
	// soleMargin standard errors: it is most of the server's load. Higher takes a large share of
	// a crowd for all of it.
	soleElasticity = 0.45
	soleMargin     = 1.5

	// It takes soleProofs of those to outweigh a crowd, or to last through a change in latency.
	// Fewer takes others' moves for its own; more is slower to follow a slower network.
	soleProofs = 3

	// alarm is the slowdown that makes dips frequent again. Lower meets a newcomer sooner, and
	// costs more where latency drifts.
	alarm = 0.15

	// In a crowd it takes quietDips that find no queue to make dips rarer. Fewer costs less
	// throughput, and evens out shares more slowly.
	quietDips = 2

	// A dip that moves latency by stirred, beyond noise, may have had company. One that is flat
	// to within clearNoise has had none. Less of either takes a lone limiter for one of a crowd.
	stirred    = 0.05
	clearNoise = 0.1

	// Latency that rises during a cut is wandering by itself. Each dip counts for wanderWeight
	// of the estimate, and for at most mostWander; a fall must then stand wanderMargin times that
	// out. More of any is fooled less by drift, and is slower to see a queue.
	wanderWeight = 0.25
	mostWander   = 0.5
	wanderMargin = 2.3
)

// company is what a limiter knows of others on its server.
type company int

const (
	unknown company = iota
	alone           // its own moves have changed the queue as a whole
	crowded         // a dip has found a queue that was not all its own
)

// trust is how sure a limiter is that no queue hides in its floor.
type trust int

const (
	doubtful trust = iota // it is new, or latency has moved
	hopeful               // one dip has found no standing queue
	assured               // two have
)

// neighbours holds the evidence that decides how often and how deeply a limiter dips.
type neighbours struct {
	company company
	trust   trust
	proofs  int     // trials that have shown the limiter to be alone
	quiet   int     // dips that found no queue, since trust last moved
	latency float64 // where it stood when it was last explained
	wander  float64 // how far it may move by itself during a dip
}

func (n *neighbours) isSurelyAlone() bool { return n.company == alone && n.trust == assured }

// hasBeenAlone asks for more than one trial's word, since others may have been arriving just then.
func (n *neighbours) hasBeenAlone() bool { return n.company == alone && n.proofs >= soleProofs }

// fall is how much quicker tasks were after a cut, and how much of that may be chance.
func (n *neighbours) fall(before, after sample) (fell, noise float64) {
	fell, noise = before.slowerThan(after)
	return fell, math.Hypot(noise, n.wander)
}

// doubt answers a move in latency that nothing explains.
func (n *neighbours) doubt() {
	n.trust, n.quiet = doubtful, 0
	if n.company == alone && !n.hasBeenAlone() {
		n.company, n.proofs = unknown, 0
	}
}

// noteHome takes a sample of home, in which latency may have crept.
func (n *neighbours) noteHome(m sample, isFree bool) {
	moved := m.latency - n.latency
	surely := m.asSlowdown(math.Abs(moved)-luck*m.latencyNoise()) - n.wander
	hasQueued := !isFree && moved > 0 && surely > alarm
	if hasQueued || !n.isSurelyAlone() && surely > 2*alarm {
		n.doubt()
		n.latency = m.latency
	}
}

// noteTrial takes the result of a move that the limiter made on its own.
func (n *neighbours) noteTrial(v comparison) {
	switch {
	case v.isLevel():
		n.proofs++
		if n.company != crowded || n.proofs >= soleProofs {
			n.company, n.trust, n.latency = alone, assured, v.low.latency
		}
	case v.isStraight() && n.company == crowded:
		n.proofs = 0
	}
}

// noteCut takes the queue that a cut left. If the cut lost throughput all the same, it is not ours.
func (n *neighbours) noteCut(v comparison, queue float64) {
	if v.elasticity-v.noise > soleElasticity && queue > alarm {
		n.doubt()
	}
}

// noteOwnDip takes the bottom of a dip that answered a change, and whether it explained that.
func (n *neighbours) noteOwnDip(bottom sample, explained bool) {
	n.latency = bottom.latency
	if n.company == alone && explained {
		n.trust = assured
	}
}

// noteBottom takes the queue that any dip left.
func (n *neighbours) noteBottom(queue float64) {
	if n.isSurelyAlone() && queue > alarm+n.wander {
		n.doubt()
	}
}

// noteJointDip takes a dip by the clock, and the queue that it left.
func (n *neighbours) noteJointDip(d *dip, bottom sample, queue float64) {
	fell, noise := n.fall(d.above(), bottom)
	wentDeep, wasAlone := len(d.levels) > 2, n.isSurelyAlone()
	isFlat := d.isFlat(bottom) && !d.foundQueue()
	switch {
	case wentDeep:
		n.meetCrowd()
	case wasAlone, n.company == alone && isFlat:
	case d.foundQueue(), math.Abs(fell) > noise+stirred, queue > alarm:
		n.meetCrowd()
	case isFlat && noise < clearNoise:
		n.company = unknown
	}

	wasFalling, wasRising := d.foundQueue() && fell > clearFall+n.wander, -fell > alarm+luck*noise
	if wentDeep || !wasAlone && (wasFalling || wasRising) {
		n.proofs = 0
		n.doubt()
	} else {
		n.noteQuietDip()
	}
	n.learnWander(d, bottom)
}

func (n *neighbours) meetCrowd() {
	if n.company != crowded {
		n.company, n.proofs = crowded, 0
	}
}

func (n *neighbours) noteQuietDip() {
	n.quiet++
	switch {
	case n.company == alone:
		n.trust = assured
	case n.company == unknown || n.quiet >= quietDips:
		n.trust, n.quiet = min(n.trust+1, assured), 0
	}
}

// learnWander looks at the first cut alone, since others come back during the later ones.
func (n *neighbours) learnWander(d *dip, bottom sample) {
	first := bottom
	if d.foundQueue() {
		first = d.levels[1].sample
	}
	rose, noise := first.slowerThan(d.top())
	seen := wanderMargin * clamp(rose-noise, 0, mostWander)
	n.wander = math.Sqrt((1-wanderWeight)*square(n.wander) + wanderWeight*square(seen))
}
