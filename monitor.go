package flyball

import (
	"fmt"
	"time"

	"github.com/flyball-go/flyball/internal/engine"
)

// A Monitor shows how loops, groups and the stages of a pipeline are doing. Give it to
// each with [WithMonitor]. The zero value is ready, and it is safe to read at any time.
type Monitor struct{ stages engine.Monitor }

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
// the same time its own call of [Stream] or [Batch]. A loop or group is
// described as a stage that is always busy and has no buffer.
type StageStats struct {
	Name     string  // from [WithName]
	Items    int     // that have passed through, or failed
	Expected int     // items that a loop or group has been given; 0 for a stage
	Rate     float64 // items a second, since it began
	Limit    int     // the most tasks at once
	Batch    int     // items in a task
	Buffered int     // items read and not yet consumed
	Buffer   int     // the most that may be

	State                  StageState    // the one that it has spent the longest in
	Starved, Busy, Blocked time.Duration // how long it has spent in each

	Total StageTotals // of this run and all before it
}

// StageTotals add up every run of a stage, so they never fall.
type StageTotals struct {
	Items                  int64
	Starved, Busy, Blocked time.Duration // time in which runs overlap counts once
}

func (s StageStats) String() string {
	if s.Expected > 0 {
		return fmt.Sprintf("%s: %d of %d items, %.0f items/s, limit %d", s.Name, s.Items, s.Expected, s.Rate, s.Limit)
	}
	return fmt.Sprintf("%s: %s, %.0f items/s, limit %d, batch %d, buffer %d/%d",
		s.Name, s.State, s.Rate, s.Limit, s.Batch, s.Buffered, s.Buffer)
}

// Progress returns how many items of the loops and groups have ended, and how many
// they have been given. A group's total grows as tasks are added.
func (m *Monitor) Progress() (done, total int) {
	for _, r := range m.stages.Read() {
		if r.Expected > 0 {
			done, total = done+r.Items, total+r.Expected
		}
	}
	return done, total
}

// Stages returns a snapshot of each stage, in the order they were built.
func (m *Monitor) Stages() []StageStats {
	readings := m.stages.Read()
	stats := make([]StageStats, len(readings))
	for i, r := range readings {
		s := StageStats{
			Name: r.Name, Items: r.Items, Expected: r.Expected, Limit: r.Limit, Batch: r.Batch, Buffered: r.Buffered, Buffer: r.Buffer,
			Starved: r.Time[engine.Starved], Busy: r.Time[engine.Busy], Blocked: r.Time[engine.Blocked],
			Total: StageTotals{
				Items:   r.TotalItems,
				Starved: r.TotalTime[engine.Starved], Busy: r.TotalTime[engine.Busy], Blocked: r.TotalTime[engine.Blocked],
			},
		}
		if total := s.Starved + s.Busy + s.Blocked; total > 0 {
			s.Rate = float64(s.Items) / total.Seconds()
		}
		s.State = s.longestState()
		stats[i] = s
	}
	return stats
}

func (s StageStats) longestState() StageState {
	switch {
	case s.Starved >= max(s.Busy, s.Blocked):
		return Starved
	case s.Busy >= s.Blocked:
		return Busy
	}
	return Blocked
}
