package flyball

import (
	"fmt"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

// A Monitor shows how the stages of a pipeline are doing. Give one to each stage
// with [WithMonitor]. The zero value is ready, and it is safe to read at any time.
type Monitor struct {
	mu     sync.Mutex
	stages []*stageMeter
}

// A StageState is what a stage is doing. The bottleneck of a pipeline is busy,
// the stages before it are blocked, and those after it are starved.
type StageState string

// The states of a stage.
const (
	Starved StageState = "starved" // it is waiting for its source
	Busy    StageState = "busy"    // its input or its consumer is waiting for its work
	Blocked StageState = "blocked" // it is waiting for its consumer
)

// StageStats describes the latest run of a stage. Give each stage that runs at
// the same time its own call of [Stream] or [Batch].
type StageStats struct {
	Name     string  // from [WithName]
	Items    int     // that have passed through
	Rate     float64 // items a second, since it began
	Limit    int     // the most tasks at once
	Batch    int     // items in a task
	Buffered int     // items read and not yet consumed
	Buffer   int     // the most that may be

	State                  StageState    // the one that it has spent the longest in
	Starved, Busy, Blocked time.Duration // how long it has spent in each
}

func (s StageStats) String() string {
	return fmt.Sprintf("%s: %s, %.0f items/s, limit %d, batch %d, buffer %d/%d",
		s.Name, s.State, s.Rate, s.Limit, s.Batch, s.Buffered, s.Buffer)
}

// Stages returns a snapshot of each stage, in the order they were built.
func (m *Monitor) Stages() []StageStats {
	m.mu.Lock()
	defer m.mu.Unlock()
	stats := make([]StageStats, len(m.stages))
	for i, s := range m.stages {
		stats[i] = s.snapshot()
	}
	return stats
}

func (m *Monitor) add(name string) *stageMeter {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &stageMeter{stats: StageStats{Name: name}}
	m.stages = append(m.stages, s)
	return s
}

// A stageMeter adds up the time that a stage spends in each state.
type stageMeter struct {
	mu    sync.Mutex
	stats StageStats
	gate  *gate.Gate
	state StageState // empty unless the stage is running
	since time.Duration
}

func (m *stageMeter) begin(g *gate.Gate) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.stats, m.gate, m.state, m.since = StageStats{Name: m.stats.Name}, g, Starved, gate.Now()
	}
}

func (m *stageMeter) end() {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.enter("")
	}
}

func (m *stageMeter) enter(state StageState) {
	now := gate.Now()
	switch m.state {
	case Starved:
		m.stats.Starved += now - m.since
	case Busy:
		m.stats.Busy += now - m.since
	case Blocked:
		m.stats.Blocked += now - m.since
	}
	m.state, m.since = state, now
}

func (m *stageMeter) snapshot() StageStats {
	m.mu.Lock()
	m.enter(m.state)
	s, g := m.stats, m.gate
	m.mu.Unlock()

	if g != nil { // after the unlock, since the gate's lock comes first
		s.Limit = g.Stats().Limit
	}
	if total := s.Starved + s.Busy + s.Blocked; total > 0 {
		s.Rate = float64(s.Items) / total.Seconds()
	}
	switch max(s.Starved, s.Busy, s.Blocked) {
	case s.Starved:
		s.State = Starved
	case s.Busy:
		s.State = Busy
	default:
		s.State = Blocked
	}
	return s
}

// note reports the stage's state to its monitor. The stage's lock is held.
func (s *stage[T, R]) note() {
	m := s.meter
	if m == nil {
		return
	}
	state := Starved
	switch fed := s.full || s.closed; {
	case fed && !s.starved:
		state = Blocked
	case fed || len(s.inbox) >= s.size:
		state = Busy
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state != "" && m.state != state {
		m.enter(state)
	}
	m.stats.Items, m.stats.Batch = s.consumed, s.size
	m.stats.Buffered, m.stats.Buffer = s.read-s.consumed, s.window.limit(s.ahead())
}
