package shed

import "time"

const (
	// A call is late if it takes defaultSlowdown times its route's usual time, and over
	// minLate. Less of either takes more of the scheduler's jitter for a queue.
	defaultSlowdown = 2
	minLate         = 5 * time.Millisecond

	// maxRoutes bounds the routes that are told apart. The rest are treated as one. More
	// spreads the evidence of overload thinner.
	maxRoutes = 64

	// routeIdle is how long an unused route keeps its place among them.
	routeIdle = time.Minute

	// A route's usual time is learnt from blockCalls calls at once, and follows a lasting
	// change in about usualMemory. A shorter memory takes a slowly growing queue for usual.
	blockCalls  = 8
	usualMemory = 10 * time.Second
)

// A route is a kind of call. Each has its own idea of what is late, so that one is not
// judged by another.
type route struct {
	running, waiting int
	used             time.Duration // when a call last came

	slowdown float64       // that makes a call late
	usual    time.Duration // the mean time of a call, with no queue; 0 if unknown
	block    block
	blocks   int // that usual rests on

	watch   watch
	delayed bool // by the present overload
	settled bool // as was known before the latest evidence
	culprit bool // and goes on piling up when it is spared
	limited bool
}

// A block is the calls that have ended since a route last learnt.
type block struct {
	began, took    time.Duration
	calls, running int // the second as it began
}

// due is the time after which a call is late.
func (r *route) due() time.Duration { return max(time.Duration(r.slowdown*float64(r.usual)), minLate) }

// learn notes a success. It learns that calls have become slower only from a steady
// time: one in which the number running hardly moved.
func (r *route) learn(now, took time.Duration, steady bool) {
	if r.usual == 0 {
		r.usual, r.block, r.blocks = max(took, 1), block{began: now, running: r.running}, 0
		return
	}
	b := &r.block
	if !steady && took > r.usual {
		*b = block{began: now, running: r.running}
		return
	}
	b.calls++
	b.took += took
	mean, elapsed := max(b.took/time.Duration(b.calls), 1), now-b.began
	if b.calls < blockCalls || elapsed < mean {
		return
	}
	switch moved := max(r.running-b.running, b.running-r.running); {
	case mean < r.usual/3:
		r.usual, r.blocks = mean, 1
	case moved <= b.calls/4:
		r.blocks++
		weight := max(1/float64(r.blocks), min(float64(elapsed)/float64(usualMemory), 0.5))
		r.usual += time.Duration(weight * float64(mean-r.usual))
	}
	*b = block{began: now, running: r.running}
}

// routes holds a server's routes by name. The one with no name takes any overflow.
type routes struct {
	byName   map[string]*route
	slowdown float64
	swept    time.Duration
}

func (rs *routes) get(name string, now time.Duration) *route {
	r := rs.byName[name]
	if r == nil && name != "" && !rs.makeRoom(now) {
		return rs.get("", now)
	}
	if r == nil {
		r = &route{slowdown: rs.slowdown}
		rs.byName[name] = r
	}
	r.used = now
	return r
}

func (rs *routes) makeRoom(now time.Duration) bool {
	if len(rs.byName) >= maxRoutes && now-rs.swept > time.Second {
		rs.swept = now
		for name, r := range rs.byName {
			if r.running+r.waiting == 0 && now-r.used > routeIdle {
				delete(rs.byName, name)
			}
		}
	}
	return len(rs.byName) < maxRoutes
}
