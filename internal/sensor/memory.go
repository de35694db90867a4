package sensor

import (
	"sync"
	"time"
)

const (
	// ceilingTTL is how long the cgroups' and the machine's figures are trusted.
	// Longer is slower to notice other processes growing; shorter spends more on
	// reading them, which takes around 100 µs.
	ceilingTTL = 100 * time.Millisecond

	// foreignTTL is the same for memory that is not the Go runtime's, which takes 10 µs.
	foreignTTL = 2 * time.Millisecond
)

var processMemory = newMemoryGauge(residentMemory, memoryCeiling)

// A memoryGauge turns readings into a Level, in bytes.
type memoryGauge struct {
	foreign      cache[int64] // resident, and not the Go runtime's: that of C code, say
	readResident func() (int64, bool)

	// The ceiling is the size that the system would let this process reach.
	// Unlike free memory, it stays true while the process grows.
	ceiling *slowCache[int64]

	mu           sync.Mutex
	cycles, goal int64 // at the last reading
	garbage      int64 // what the latest collection freed
}

// newMemoryGauge takes a function that finds the ceiling, given what the system now charges to the process.
func newMemoryGauge(readResident func() (int64, bool), readCeiling func(own int64) (int64, bool)) *memoryGauge {
	return &memoryGauge{
		foreign: cache[int64]{ttl: foreignTTL}, readResident: readResident,
		ceiling: newSlowCache(ceilingTTL, func() (int64, bool) {
			own, ok := readResident()
			if !ok {
				own = readRuntime().mapped()
			}
			return readCeiling(own)
		}),
	}
}

// read gives the room under the tightest of limit, GOMEMLIMIT, the limits of the process's
// cgroup and its ancestors, and the machine's available memory. Idle heap pages and
// the page cache count as free.
func (g *memoryGauge) read(now time.Duration, rt runtimeStats, limit int64) Level {
	foreign, _ := g.foreign.get(now, func() (int64, bool) {
		resident, ok := g.readResident()
		return max(resident-rt.mapped(), 0), ok
	})
	bound, ok := g.ceiling.get(now)
	if !ok {
		bound = unlimited
	}
	if limit > 0 {
		bound = min(bound, limit)
	}

	// Under a GOMEMLIMIT that is the tightest bound, the collector makes garbage fit in what is left.
	held, live, swell := g.held(rt), rt.live, 1.0
	switch {
	case rt.limit != unlimited && rt.limit <= bound-foreign:
	case rt.percent < 0: // nothing is ever freed
		held, live = rt.objects, rt.objects
	default:
		swell += float64(rt.percent) / 100
	}
	rest := foreign + rt.nonHeap()
	l := Level{Used: rest + int64(swell*float64(held)), Proven: rest + int64(swell*float64(live))}
	if l.Bounded = min(bound, rt.limit) != unlimited; l.Bounded {
		most := foreign + min(bound-foreign, rt.limit)
		l.Room = most - l.Used
		l.Free = min(int64(float64(l.Room)/swell), most-rest-rt.objects)
	}
	return l
}

// held estimates the heap that is still in use. The live heap is only known as of the latest
// collection, so what has been allocated since counts too, once it is more than was garbage then.
func (g *memoryGauge) held(rt runtimeStats) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if rt.cycles > g.cycles {
		g.cycles, g.garbage = rt.cycles, max(g.goal, rt.objects)-rt.live
	}
	if g.goal = rt.goal; rt.objects <= rt.goal { // it has been swept up, and no more is allowed
		g.garbage = min(g.garbage, rt.goal-rt.live)
	}
	return max(rt.live, rt.objects-g.garbage)
}
