package law

import "math"

// DefaultMaxSlowdown is what [Observation.MaxSlowdown] is taken to be when it is 0.
const DefaultMaxSlowdown = 2

var defaultAllowance = math.Log(DefaultMaxSlowdown)

// A rise in the limit is measured by its elasticity: the share of the rise that became
// throughput. It is 1 below the knee, 0 where tasks only queue, and negative where the
// server thrashes. The price is the elasticity that a rise must show to be kept.
const (
	// basePrice is asked when nothing queues. Lower gains a little speed on soft knees,
	// for much more memory.
	basePrice = 0.08

	// headroom is the share of the allowed slowdown at which no rise can pay. The rest
	// is left for trials and for error in the floor.
	headroom = 0.8

	// A short queue keeps a server busy. A limiter may keep one of shortQueue, and on top of that
	// spareTask of a task and smallShare of the square root of its limit. That lets small limiters
	// rise while large ones yield. More evens out shares sooner, and keeps a longer queue.
	shortQueue = 0.03
	spareTask  = 0.5
	smallShare = 0.3

	// Uneven tasks need unevenQueue more for each unit of their variance, up to mostUneven units.
	// Less leaves the server idle between them; more slows everyone else's quick calls.
	unevenQueue = 0.05
	mostUneven  = 3

	// At full load a queue of busyQueue is put down to the scheduler. Less cuts a limit that the CPU
	// has only delayed; more hides a server's queue from a busy client.
	busyQueue = 0.8

	// Slowdown becomes free as the load on this process's cores goes from ownBottleneck to
	// full, since tasks then wait only for each other. Lower takes a server's queue for ours.
	ownBottleneck = 0.5

	// With ownServer times the default allowance, nobody else matters and no dip is joined. Less
	// stops keeping step for a user who has only loosened the bound.
	ownServer = 4
)

// allowance is the slowdown that the user allows, at the load of m.
func allowance(o Observation, m sample) float64 {
	elsewhere := clamp((1-m.local)/(1-ownBottleneck), 0, 1)
	return maxSlowdown(o) / square(elsewhere)
}

func maxSlowdown(o Observation) float64 {
	if o.MaxSlowdown > 1 {
		return math.Log(o.MaxSlowdown)
	}
	return defaultAllowance
}

// leeway is the queue that may be kept because the user allows more than the default.
func leeway(o Observation) float64 { return headroom * max(maxSlowdown(o)-defaultAllowance, 0) }

// strictness is under 1 where the user allows less than the default.
func strictness(o Observation) float64 { return min(maxSlowdown(o)/defaultAllowance, 1) }

// generosity is the allowance over the default one.
func generosity(o Observation, m sample) float64 {
	return allowance(o, m) / defaultAllowance
}

func isOwnServer(o Observation, m sample) bool { return generosity(o, m) > ownServer }

// price is what a rise to the limit of m must show.
func (f *floor) price(o Observation, m sample) float64 {
	allowed := allowance(o, m)
	price := basePrice + (1-basePrice)*square(f.queue(m)/(headroom*allowed))
	if !f.tested {
		// Whatever the floor is, an elasticity of 1/x shows that the slowdown is under x.
		return max(price, math.Exp(-allowed))
	}
	return price
}

// keptQueue is the queue that a limiter of that size may keep.
func keptQueue(limit float64, s spread) float64 {
	return shortQueue + unevenQueue*min(s.variance, mostUneven) + smallShare/math.Sqrt(limit) + spareTask/limit
}

// runQueue is the slowdown in m that is put down to waiting for this process's own cores.
func runQueue(o Observation, m sample) float64 { return busyQueue * m.load * strictness(o) }

// isFree reports that m has too little queue to harm anyone, so a rise need not wait for
// other limiters.
func (f *floor) isFree(o Observation, m sample) bool {
	return f.queue(m) < keptQueue(m.inFlight, m.spread)*generosity(o, m)+leeway(o)+runQueue(o, m)
}
