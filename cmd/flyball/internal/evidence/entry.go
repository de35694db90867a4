package evidence

import (
	"slices"
	"time"
)

// recordingVersion is the newest version of the format that can be read.
const recordingVersion = 1

// An entry is a line of a recording, as far as it is used here; docs/watching.md
// describes the format. These are not the library's types, since a recording may come
// from any version of that, and fields may be added within a version of the format.
type entry struct {
	Version int       `json:"flyball"`
	Time    time.Time `json:"time"`
	PID     int       `json:"pid"`
	ID      int       `json:"id"` // of the limiter within the process
	Name    string    `json:"name"`

	// An entry has a Decision and what was Observed, or one of the fields after.
	Decision *decision     `json:"decision"`
	Observed *observation  `json:"observed"`
	Stage    *stageTotals  `json:"stage"`
	Runtime  *runtimeState `json:"runtime"`
	Dropped  int           `json:"dropped"`
}

type decision struct {
	Limit    int     `json:"limit"`
	Pace     float64 `json:"pace"`
	SetPoint float64 `json:"set_point"`
	Reason   string  `json:"reason"` // only to be shown: its words change between versions
}

type observation struct {
	Limit       int     `json:"limit"`
	Max         int     `json:"max"`
	Fits        int     `json:"fits"` // tasks that the guards have room for, if that sets Max
	Running     int     `json:"running"`
	Bound       bool    `json:"bound"`
	Elapsed     float64 `json:"elapsed"`
	Done        int64   `json:"done"`
	Tasks       int     `json:"tasks"`
	Refused     int     `json:"refused"`
	Concurrency float64 `json:"concurrency"`
	Rate        float64 `json:"rate"`
	Latency     float64 `json:"latency"`
	CPU         float64 `json:"cpu"`
	Cores       float64 `json:"cores"`
	Memory      int64   `json:"memory"`
}

type stageTotals struct {
	Number  int     `json:"number"`
	Items   int     `json:"items"`
	Starved float64 `json:"starved"`
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
}

type runtimeState struct {
	Procs       int     `json:"procs"`
	Runnable    int     `json:"runnable"`
	Syscalls    int     `json:"syscalls"`
	Threads     int     `json:"threads"`
	Heap        int64   `json:"heap"`
	Collections int     `json:"collections"`
	Collecting  float64 `json:"collecting"`
}

// valid reports whether l is such as the library writes, so that sums of its figures stay finite.
func (l entry) valid() bool {
	var figures []float64
	if o := l.Observed; o != nil {
		figures = append(figures, o.Elapsed, o.Concurrency, o.Rate, o.Latency, o.CPU, o.Cores)
	}
	if s := l.Stage; s != nil {
		figures = append(figures, s.Starved, s.Busy, s.Blocked)
	}
	if rt := l.Runtime; rt != nil {
		figures = append(figures, rt.Collecting)
	}
	impossible := func(x float64) bool { return x < -1 || x > 1e18 }
	return l.Version == recordingVersion && !l.Time.IsZero() && !slices.ContainsFunc(figures, impossible)
}
