// Package record writes recordings: what limiters saw and decided, as JSON Lines.
// docs/watching.md describes the format.
package record

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

// Version is that of the format. Fields may be added without raising it.
const Version = 1

// A Line stands alone, so that recordings can be cut, joined and shared by
// processes. It has a Decision and what was Observed, or one of the fields after.
type Line struct {
	Version int       `json:"flyball"`
	Time    time.Time `json:"time"`
	PID     int       `json:"pid"`
	ID      int       `json:"id,omitempty"` // of the limiter within the process
	Name    string    `json:"name,omitempty"`

	Decision *Decision `json:"decision,omitempty"`
	Observed *Observed `json:"observed,omitempty"`

	Stage   *Stage   `json:"stage,omitempty"`
	Runtime *Runtime `json:"runtime,omitempty"`
	Dropped int      `json:"dropped,omitempty"` // lines that the disk was too slow for
}

// A Decision is a [law.Decision] as it was applied.
type Decision struct {
	Limit    int     `json:"limit"`
	Pace     float64 `json:"pace,omitempty"`
	SetPoint float64 `json:"set_point,omitempty"`
	Reason   string  `json:"reason"`
}

// Observed is the part of a [law.Observation] that is kept. Times are in seconds.
type Observed struct {
	Limit   int  `json:"limit"`
	Max     int  `json:"max"`
	Fits    int  `json:"fits,omitempty"` // tasks that memory has room for, if that sets Max
	Running int  `json:"running"`
	Waiting int  `json:"waiting"`
	Bound   bool `json:"bound"`

	Elapsed float64 `json:"elapsed"`
	Done    int64   `json:"done"`
	Tasks   int     `json:"tasks"`
	Failed  int     `json:"failed,omitempty"`
	Refused int     `json:"refused,omitempty"`

	Concurrency float64 `json:"concurrency"`
	Rate        float64 `json:"rate"`
	Latency     float64 `json:"latency"`
	Grain       float64 `json:"grain"`

	CPU        float64 `json:"cpu"`
	Cores      float64 `json:"cores"`
	Memory     int64   `json:"memory"`
	TaskMemory int64   `json:"task_memory"`
}

// A Stage is the state of a pipeline's stage. Times are seconds since it began.
type Stage struct {
	Number   int     `json:"number"` // in the order that the process built its stages
	Items    int     `json:"items"`
	Batch    int     `json:"batch"`
	Buffered int     `json:"buffered"`
	Buffer   int     `json:"buffer"`
	Starved  float64 `json:"starved"`
	Busy     float64 `json:"busy"`
	Blocked  float64 `json:"blocked"`
}

// Observe keeps o, from a limiter whose own ceiling is most.
func Observe(o law.Observation, most int) *Observed {
	kept := &Observed{
		Limit: o.Limit, Max: o.Max, Running: o.Running, Waiting: o.Waiting, Bound: o.Bound,
		Elapsed: Round(o.Elapsed.Seconds()), Done: o.Done, Tasks: o.Tasks, Failed: o.Failed, Refused: o.Refused,
		Concurrency: Round(o.Concurrency), Rate: Round(o.Rate), Latency: Round(o.Latency.Seconds()), Grain: Round(o.Grain),
		CPU: Round(o.CPU), Cores: Round(o.Cores), Memory: o.Memory, TaskMemory: o.TaskMemory,
	}
	if o.Max < most {
		kept.Fits = o.Max
	}
	return kept
}

// Round keeps five figures of x, and makes 0 of what JSON can't hold.
func Round(x float64) float64 {
	if !(math.Abs(x) > 1e-12 && math.Abs(x) < 1e18) {
		return 0
	}
	scale := math.Pow10(max(0, 4-int(math.Floor(math.Log10(math.Abs(x))))))
	return math.Round(x*scale) / scale
}
