package engine

import (
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/record"
)

// A Monitor holds the meters of some stages.
type Monitor struct {
	mu     sync.Mutex
	meters []*stageMeter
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
	Time                                  [Blocked + 1]time.Duration // in each State

	TotalItems int64 // of every run
	TotalTime  [Blocked + 1]time.Duration
}

// Read returns a reading of each stage, in the order they were built.
func (m *Monitor) Read() []Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	readings := make([]Reading, len(m.meters))
	for i, meter := range m.meters {
		readings[i] = meter.snapshot()
	}
	return readings
}

func (m *Monitor) add(name string) *stageMeter {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	meter := &stageMeter{stats: Reading{Name: name}}
	m.meters = append(m.meters, meter)
	return meter
}

// A stageMeter adds up the time that a stage spends in each state.
type stageMeter struct {
	mu    sync.Mutex
	stats Reading
	gate  *gate.Gate
	runs  int // under way
	state State
	since time.Duration
}

func (m *stageMeter) begin(g *gate.Gate) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.enter(Starved)
		m.stats = Reading{Name: m.stats.Name, TotalItems: m.stats.TotalItems, TotalTime: m.stats.TotalTime}
		m.gate = g
		m.runs++
	}
}

func (m *stageMeter) end() {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.runs--
		if m.runs == 0 {
			m.enter(stopped)
		}
	}
}

func (m *stageMeter) enter(state State) {
	now := gate.Now()
	m.stats.Time[m.state] += now - m.since
	m.stats.TotalTime[m.state] += now - m.since
	m.state, m.since = state, now
}

func (m *stageMeter) snapshot() Reading {
	m.mu.Lock()
	m.enter(m.state)
	r, g := m.stats, m.gate
	m.mu.Unlock()

	if g != nil { // after the unlock, since the gate's lock comes first
		r.Limit = g.Stats().Limit
	}
	return r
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
	if m.state != stopped && m.state != state {
		m.enter(state)
	}
	m.stats.TotalItems += int64(s.consumed - s.entry.counted)
	s.entry.counted = s.consumed
	m.stats.Items, m.stats.Batch = s.consumed, s.size
	m.stats.Buffered, m.stats.Buffer = s.read-s.consumed, s.window.limit(s.ahead())
}

// stageGap is the least time between a stage's lines in a recording. A shorter one
// shows a change of bottleneck sooner, in a larger file.
const stageGap = 100 * time.Millisecond

// A stageEntry is what one run of a stage has told its meter and its recording.
type stageEntry struct {
	name    string
	number  int
	at      time.Duration // of its latest line
	counted int           // items that are in the meter's total
}

// record writes the stage's state, if it has not done so within gap.
func (s *stage[T, R]) record(gap time.Duration) {
	if !s.gate.Recording() {
		return
	}
	now := gate.Now()
	if (now - s.entry.at).Abs() < gap {
		return
	}
	s.entry.at = now
	m := s.meter.snapshot()
	s.gate.RecordStage(s.entry.name, record.Stage{
		Number: s.entry.number, Items: m.Items, Batch: m.Batch, Buffered: m.Buffered, Buffer: m.Buffer,
		Starved: record.Round(m.Time[Starved].Seconds()), Busy: record.Round(m.Time[Busy].Seconds()), Blocked: record.Round(m.Time[Blocked].Seconds()),
	})
}
