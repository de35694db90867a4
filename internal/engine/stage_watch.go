package engine

import (
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/record"
)

// note reports the stage's state to its monitor. The engine's lock is held.
func (s *stage[T, R]) note() {
	m := s.meter
	if m == nil {
		return
	}
	state := Starved
	switch fed := s.full || s.closed; {
	case fed && !s.starved:
		state = Blocked
	case fed || s.inbox.waiting() >= s.size:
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
	m.stats.Buffered, m.stats.Buffer = s.inbox.count()-s.consumed, s.capacity()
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
