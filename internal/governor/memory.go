package governor

import (
	"math"
	"time"
)

const (
	// fill is the share of the room that tasks may be planned to take. The rest
	// covers tasks that are larger than those seen; more of it costs speed when
	// memory is the bottleneck.
	fill = 0.92

	// unknownCost is the least that a task is assumed to take until one has
	// ended, since it may allocate late. More is safer, and starts long tasks
	// more slowly when memory is tight.
	unknownCost = 128 << 20

	// overhead is the growth that a first few tasks cause whatever their size. More
	// overlooks larger tasks; less overrates small ones.
	overhead = 8 << 20

	// Memory is read afresh each time that the tasks in flight have grown by one part in provenStep.
	// More reads more often.
	provenStep = 8

	// Memory is read every tightReading while the limit is near what fits, and
	// otherwise every idleReading. A reading is made under the limiter's lock and
	// can stall on the kernel; rarer ones notice a rise later.
	tightReading = 4 * time.Millisecond
	idleReading  = 100 * time.Millisecond
)

// memoryGuard finds how many tasks fit in memory.
//
// It charges all that the process has grown by to the most tasks that ran at
// once. That overstates their cost when something else grew, but the ceiling
// then still lies above the limit, and rises with it, until room really is short.
//
// A Host has its own forecast, which takes the place of this one: it can see each
// of a few large processes, where the guard sees only the sum of many small tasks.
type memoryGuard struct {
	sensors Sensors
	host    Host // may be nil

	reason  string // for a limit that the ceiling holds down
	ceiling int
	cost    int64 // of one task
	seen    bool  // a task has run to its end
	trusted int   // tasks that may start before then, whatever they might take

	readAt     time.Duration
	used, base int64 // now, and with no task running
	high       int64 // the most used since peak was last lowered
	peak       int   // the most tasks at once

	proven     int   // the most tasks that one has met and run to its end
	proving    bool  // that has just risen, so a reading would tell more of what tasks take
	provenCost int64 // of a task, then
	worst      int64 // and at any such time

	reserved int64
}

func (m *memoryGuard) reset(s Sensors, h Host) {
	m.sensors, m.host, m.reason = s, h, "memory has no room for more tasks"
	m.ceiling, m.readAt, m.base = math.MaxInt, never, math.MaxInt64
}

// ended notes the end of a task.
func (m *memoryGuard) ended(met int) {
	m.seen = true
	if met > m.proven+m.proven/provenStep {
		m.proven, m.proving = met, true
	}
}

func (m *memoryGuard) stale(now time.Duration, limit int) bool {
	if limit > m.ceiling/4 || m.host != nil {
		return now-m.readAt >= tightReading
	}
	return now-m.readAt >= idleReading
}

func (m *memoryGuard) read(now time.Duration, running int) {
	if m.host != nil {
		m.readAt, m.proving = now, false
		m.ceiling, m.reason = m.host.Room()
		m.used, m.cost = m.host.Memory()
		return
	}
	idle := running == 0 && !m.proving && now-m.readAt > idleReading
	m.readAt = now
	used, room, ok := m.sensors.Memory()
	if !ok {
		m.proving = false
		return
	}
	m.used = used
	if idle && m.seen { // whatever is held now is not the tasks'
		m.base, m.high, m.peak, m.proven = used, used, 0, 0
	}
	m.base, m.high = min(m.base, used), max(m.high, used)
	if m.peak > 0 {
		mean := (m.high - m.base) / int64(m.peak)
		if m.proving {
			m.proving, m.provenCost = false, mean
			m.worst = max(m.worst, (m.high-m.base-overhead)/int64(m.peak))
		}
		// The latest tasks may have yet to allocate. And tasks that have cost less
		// in a crowd than in a handful may yet all peak together.
		m.cost = max(mean, m.provenCost)
		m.cost = max(m.cost, min(m.worst, m.cost*3/2))
	}
	others := m.sensors.Reserve(0) - m.reserved
	budget := fill * (float64(used-m.base) + float64(room-others))
	fit := func(cost int64) int { return int(max(1, min(budget/float64(max(cost, 1)), math.MaxInt32))) }
	m.ceiling = fit(m.cost)
	if m.seen { // tasks that start together also peak together, so go half way and look again
		m.ceiling = min(m.ceiling, m.ceiling/2+(m.proven+m.proven/provenStep)/2+1)
	} else {
		m.ceiling = min(m.ceiling, max(fit(unknownCost), m.trusted))
	}
	if room <= 0 { // the forecast has failed
		m.ceiling = max(1, min(m.ceiling, running-1))
	}
}

// reserve claims the memory that limit tasks will take and have not yet taken.
func (m *memoryGuard) reserve(limit int) {
	want := int64(0)
	if limit > 0 && m.cost > 0 && m.host == nil {
		want = max(0, int64(min(limit, m.ceiling))*m.cost-(m.used-m.base))
	}
	if want != m.reserved {
		m.sensors.Reserve(want - m.reserved)
		m.reserved = want
	}
}
