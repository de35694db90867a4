package sim

import (
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// A Machine is where the clients run. They share it as one process.
type Machine struct {
	Cores  int
	Stolen float64 // the share of the cores that other processes take
	Memory int64   // the limit in bytes; 0 for none
	Peak   int64   // the most bytes ever used

	cpu     Shared
	busy    float64 // nanoseconds of CPU time
	counted time.Duration
	live    int64
	claims  governor.Claim

	collections float64
}

// idleMemory is what the process uses with no task running.
const idleMemory = 8 << 20

func (m *Machine) available() float64 { return float64(m.Cores) * (1 - m.Stolen) }

func (m *Machine) count(now time.Duration, running int) {
	m.busy += float64(now-m.counted) * min(float64(running), m.available())
	m.counted = now
}

// Compute uses a core of the machine.
type Compute struct{ Time Times }

func (c *Compute) arrive(w *World, j *Job) {
	m := &w.Machine
	if m.cpu.Curve == nil {
		m.cpu.Curve = func(n int) float64 { return max(1, float64(n)/m.available()) }
	}
	m.count(w.now, len(m.cpu.jobs))
	m.cpu.admit(w, j, c.Time(w.Rand))
}

func (c *Compute) leave(w *World, _ *Job) { w.Machine.count(w.now, len(w.Machine.cpu.jobs)+1) }

// smallestHeap is how much a Go program allocates between collections, however little it keeps.
const smallestHeap = 4 << 20

// Churn is Compute for a job that makes garbage, and pays its share of each collection.
type Churn struct {
	Time, Collection time.Duration
	Bytes, Kept      int // allocated in all, and held until the job ends
	compute          Compute
}

func (c *Churn) arrive(w *World, j *Job) {
	share := float64(c.Bytes) / float64(max(smallestHeap, c.Kept*j.client.Running()))
	w.Machine.collections += share
	c.compute.Time = Constant(c.Time + scale(c.Collection, share))
	c.compute.arrive(w, j)
}

func (c *Churn) leave(w *World, j *Job) { c.compute.leave(w, j) }

// Allocate takes memory, which the job holds until it ends.
type Allocate struct {
	passive
	Bytes int64
}

func (a *Allocate) arrive(w *World, j *Job) {
	m := &w.Machine
	j.bytes += a.Bytes
	m.live += a.Bytes
	m.Peak = max(m.Peak, idleMemory+m.live)
	w.schedule(0, j)
}

type sensors struct{ *World }

func (s sensors) CPU() (time.Duration, float64, bool) {
	m := &s.Machine
	m.count(s.now, len(m.cpu.jobs))
	return time.Duration(m.busy), float64(m.Cores), true
}

// Memory reports the peak, since a Go process is slow to give memory back.
func (s sensors) Memory() (used, room int64, ok bool) {
	used = max(s.Machine.Peak, idleMemory)
	return used, s.Machine.Memory - used, s.Machine.Memory > 0
}

func (s sensors) Levels() (levels [governor.Resources]governor.Level, queued int) {
	used, room, ok := s.Memory()
	levels[governor.Memory] = governor.Level{Used: used, Proven: used, Room: room, Free: room, Bounded: ok}
	return levels, 0
}

func (s sensors) Reserve(_ governor.Resource, c governor.Claim) governor.Claim {
	s.Machine.claims.Tasks += c.Tasks
	s.Machine.claims.Promised += c.Promised
	return s.Machine.claims
}

func (sensors) Collect() {}

func (s sensors) Collections() int64 { return int64(s.Machine.collections) }
