package engine

import (
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

// A Monitor holds the meters of some stages, loops and groups.
type Monitor struct {
	mu     sync.Mutex
	meters []*meter
	named  map[string]*meter // those of loops and groups
}

// A State is what a stage is doing.
type State uint8

// The states of a stage, as flyball.StageState describes them.
const (
	stopped State = iota
	Starved
	Busy
	Blocked
)

// A Reading describes the latest run of a stage.
type Reading struct {
	Name                                  string
	Items, Limit, Batch, Buffered, Buffer int
	Expected                              int                        // items that a loop or group has been given
	Time                                  [Blocked + 1]time.Duration // in each State

	TotalItems int64 // of every run
	TotalTime  [Blocked + 1]time.Duration
}

// Read returns a reading of each stage, in the order they were built.
func (m *Monitor) Read() []Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	readings := make([]Reading, len(m.meters))
	for i, each := range m.meters {
		readings[i] = each.snapshot()
	}
	return readings
}

func (m *Monitor) add(name string) *meter {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.meters = append(m.meters, &meter{stats: Reading{Name: name}})
	return m.meters[len(m.meters)-1]
}

// share returns the meter of all loops and groups of a name, so that a call which
// is made again and again does not grow the monitor.
func (m *Monitor) share(name string) *meter {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.named == nil {
		m.named = make(map[string]*meter)
	}
	if m.named[name] == nil {
		m.named[name] = &meter{stats: Reading{Name: name}}
		m.meters = append(m.meters, m.named[name])
	}
	return m.named[name]
}

// A meter adds up the time that a stage spends in each state. A nil one does nothing.
type meter struct {
	mu    sync.Mutex
	stats Reading
	gate  *gate.Gate
	runs  int // under way
	state State
	since time.Duration
}

// begin starts the figures afresh, unless another run is under way.
func (m *meter) begin(g *gate.Gate, state State, expected int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.enter(state)
	if m.runs == 0 {
		m.stats = Reading{Name: m.stats.Name, TotalItems: m.stats.TotalItems, TotalTime: m.stats.TotalTime}
	}
	m.stats.Expected += expected
	m.gate = g
	m.runs++
}

// count notes items that have ended, and more that are expected to.
func (m *meter) count(ended, expected, batch int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stats.Items += ended
	m.stats.TotalItems += int64(ended)
	m.stats.Expected += expected
	m.stats.Batch = batch
}

func (m *meter) end() {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.runs--
		if m.runs == 0 {
			m.enter(stopped)
		}
	}
}

func (m *meter) enter(state State) {
	now := gate.Now()
	m.stats.Time[m.state] += now - m.since
	m.stats.TotalTime[m.state] += now - m.since
	m.state, m.since = state, now
}

func (m *meter) snapshot() Reading {
	m.mu.Lock()
	m.enter(m.state)
	r, g := m.stats, m.gate
	m.mu.Unlock()

	if g != nil { // after the unlock, since the gate's lock comes first
		r.Limit = g.Stats().Limit
	}
	return r
}
