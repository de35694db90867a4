package fleet

import (
	"math"
	"time"
)

// A Plan is the leader's broadcast. It is the same for every worker, however many
// there are, and each answers it with a [Report].
type Plan struct {
	Leader  uint64        `json:"leader"`
	Period  time.Duration `json:"period"`  // until the next
	Setting int           `json:"setting"` // counts changes of the fleet's limit or pace
	Level   float64       `json:"level"`   // jobs for each core; 0 leaves workers to their own laws
	Pace    float64       `json:"pace"`    // starts a second for each slot; 0 for no pacing
	Reason  string        `json:"reason"`
	Sharers int           `json:"sharers"` // workers that adapt
	Census
}

// A Census is the sum of the live workers.
type Census struct {
	Workers int `json:"workers"`
	Running int `json:"running"`
	Limit   int `json:"limit"`
}

// A setting names the limit under which a job began.
type setting struct {
	Leader uint64 `json:"leader"`
	Number int    `json:"number"`
}

// A Report is a worker's state, and the jobs that have ended since its last.
type Report struct {
	Worker  uint64 `json:"worker"`
	Leaving bool   `json:"leaving,omitempty"`
	Weight  int    `json:"weight"` // its cores; 0 if its limit is fixed
	Most    int    `json:"most"`   // the jobs that it has room for
	Limit   int    `json:"limit"`
	Running int    `json:"running"`
	Bound   bool   `json:"bound,omitempty"` // its limit is holding work back

	CPU   float64 `json:"cpu"` // cores that are busy
	Cores float64 `json:"cores"`

	Done    int64         `json:"done"`    // successes in its life
	Ended   int           `json:"ended"`   // of any kind
	Typical time.Duration `json:"typical"` // how long its jobs take
	Setting setting       `json:"setting"`
	Tally   tally         `json:"tally,omitzero"` // of the jobs that began under Setting
}

// share is r's part of the fleet's limit. Each worker rounds at another point, so
// that a rising level adds one job at a time to the fleet.
func (r *Report) share(level float64) int {
	return int(max(1, min(level*float64(r.Weight)+fraction(r.Worker), float64(r.Most))))
}

// An ID is the millisecond of a worker's start and then a random fraction of one,
// so that the lowest is the senior.
const fractions = 1 << 20

func fraction(id uint64) float64 { return float64(id%fractions) / fractions }

// A tally sums what jobs went through, as a governor's does. Times are seconds.
type tally struct {
	Tasks   float64 `json:"tasks"`
	Failed  float64 `json:"failed"`
	Refused int     `json:"refused"`
	Met     float64 `json:"met"` // jobs in flight on the worker as each began
	Saw     float64 `json:"saw"` // its successes while each ran
	Took    float64 `json:"took"`
	Squared float64 `json:"squared"`
	Logs    float64 `json:"logs"`
}

func (t *tally) add(took time.Duration, met int, saw int64, failed bool) {
	s := max(took, 1).Seconds()
	t.merge(tally{Tasks: 1, Met: float64(met), Saw: float64(saw), Took: s, Squared: s * s, Logs: math.Log(s)})
	if failed {
		t.Failed++
	}
}

func (t *tally) merge(u tally) {
	t.Tasks += u.Tasks
	t.Failed += u.Failed
	t.Refused += u.Refused
	t.Met += u.Met
	t.Saw += u.Saw
	t.Took += u.Took
	t.Squared += u.Squared
	t.Logs += u.Logs
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
