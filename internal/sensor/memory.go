package sensor

import (
	"math"
	"time"
)

// ceilingTTL is how long the cgroups' and the machine's figures are trusted.
// Longer is slower to notice other processes growing; shorter spends more on
// reading them, which takes around 100 µs.
const ceilingTTL = 100 * time.Millisecond

// unlimited stands for the absence of a bound, as it does in GOMEMLIMIT.
const unlimited = math.MaxInt64

// Memory is a reading of this process's memory, in bytes.
type Memory struct {
	// Used is what the process holds or is about to: the larger of its resident
	// anonymous and shared memory, and the Go runtime's memory with the heap grown to its
	// goal. Idle heap pages and the page cache are left out.
	Used int64
	// Room is how much more it may take before the tightest bound. It is
	// negative past that bound.
	Room int64
}

// ReadMemory returns the process's use of memory, and its room under the
// tightest of limit (on the whole process; 0 for none), GOMEMLIMIT, the limits
// of its cgroup and that cgroup's ancestors, and the machine's available memory.
// If none of those is known it reports false, with Used set and Room at
// math.MaxInt64.
//
// This process's own growth shows at once, except against GOMEMLIMIT, where it
// shows after each collection. That of other processes shows within 100 ms.
func ReadMemory(limit int64) (Memory, bool) {
	resident, _ := residentMemory()
	return processGauge.read(wallClock(), readRuntime(), resident, limit)
}

var processGauge = gauge{ceiling: cache[int64]{ttl: ceilingTTL}, readCeiling: memoryCeiling}

// A gauge turns readings into a Memory.
type gauge struct {
	// The ceiling is the size that the system would let this process reach.
	// Unlike free memory, it stays true while the process grows.
	ceiling cache[int64]
	// readCeiling finds it, given what the system now charges to the process.
	readCeiling func(own int64) (int64, bool)
}

// read takes a resident size of 0 to mean that the OS did not tell.
func (g *gauge) read(now time.Duration, rt runtimeMemory, resident, limit int64) (Memory, bool) {
	if resident == 0 {
		resident = rt.mapped()
	}
	m := Memory{Used: max(resident-rt.idle, rt.expected()), Room: unlimited}
	if limit > 0 {
		m.Room = limit - m.Used
	}
	if rt.limit != unlimited {
		// The collector keeps garbage under GOMEMLIMIT by itself.
		m.Room = min(m.Room, rt.limit-rt.live-rt.nonHeap())
	}
	if ceiling, ok := g.ceiling.get(now, func() (int64, bool) { return g.readCeiling(resident) }); ok {
		m.Room = min(m.Room, ceiling-m.Used)
	}
	return m, m.Room != unlimited
}
