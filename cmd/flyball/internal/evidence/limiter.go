package evidence

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/plot"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// maxLimiters is how many limiters, and stages, are kept apart. Each takes up to
// 500 kB; the rest are summed as one.
const maxLimiters = 32

// A Limiter is the decisions of the limiters with one name, or of one with none.
// Its means are weighted by seconds.
type Limiter struct {
	Name    string
	Seconds float64

	Limit, Running Mean
	Rate           Mean // items a second by the clock, idle time included
	Latency        Mean
	Memory         Mean // the process's bytes

	Bound  Mean // the share of the time that the limit held work back
	Capped Mean // that it was at the ceiling that the user set
	NoRoom Mean // that it was all that memory had room for
	Paced  Mean

	Refused int
	Levels  [48]Level // by half octaves of concurrency

	limit, running, latency *plot.Series
	rate                    rateSeries
}

// A Level is what a limiter measured at about one concurrency, weighted by tasks.
type Level struct{ Concurrency, Rate Mean }

// A Stage is the seconds that a pipeline's stage spent in each state.
type Stage struct {
	Name                   string
	Process, Number        int // of its first run
	Starved, Busy, Blocked float64
	Limiter                *Limiter // nil if it decided nothing

	rate rateSeries // for one that never meets its limit, and so stops deciding
}

// Seconds is how long the stage ran.
func (s *Stage) Seconds() float64 { return s.Starved + s.Busy + s.Blocked }

type lastDecision struct {
	at   time.Time
	done int64
	by   *Limiter
}

func limiterName(l entry) string {
	return cmp.Or(label(l.Name), fmt.Sprint("limiter ", l.ID))
}

func (r *recordingReader) limiter(e *Evidence, name string) *Limiter {
	if r.limiters[name] == nil && len(r.limiters) >= maxLimiters {
		name = "other limiters"
	}
	if p := &e.plot; r.limiters[name] == nil {
		r.limiters[name] = &Limiter{
			Name:    name,
			running: p.Series(plot.Limit, page.Area, name+": in flight", name),
			limit:   p.Series(plot.Limit, page.Steps, name+": limit", name),
			rate:    rateSeries{series: p.Series(plot.Throughput, page.Line, name, name)},
			latency: p.Series(plot.Latency, page.Line, name, name),
		}
		e.Limiters = append(e.Limiters, r.limiters[name])
	}
	return r.limiters[name]
}

// decision counts a line for the time since the limiter's last, since decisions that
// change nothing are mostly left out.
func (r *recordingReader) decision(e *Evidence, line entry, at float64) {
	o, d, l := line.Observed, line.Decision, r.limiter(e, limiterName(line))
	seconds, done := max(0, o.Elapsed), 0
	last, ok := r.decided.swap(identity{pid: line.PID, id: line.ID}, lastDecision{line.Time, o.Done, l})
	if ok && o.Limit > 0 {
		// o.Rate would not do: it leaves out the time that a stage is starved or blocked.
		gap := line.Time.Sub(last.at).Seconds()
		seconds, done = max(seconds, gap), int(max(0, o.Done-last.done))
		if gap > 0 {
			l.Rate.Add(float64(done)/gap, gap)
		}
	}
	l.rate.add(at, done)
	l.Seconds += seconds
	l.Refused += o.Refused
	l.Limit.Add(float64(o.Limit), seconds)
	running := cmp.Or(o.Concurrency, float64(o.Running)) // the latter is taken just as a task has ended
	l.Running.Add(running, seconds)
	l.Memory.Add(float64(o.Memory), seconds)
	l.Bound.Add(one(o.Bound), seconds)
	l.Paced.Add(one(d.Pace > 0), seconds)
	l.Capped.Add(one(o.Fits == 0 && o.Limit >= o.Max), seconds)
	// The law tries lower limits now and then, and the guard's ceiling flutters.
	l.NoRoom.Add(one(o.Fits > 0 && 4*o.Limit >= 3*o.Fits && o.Bound), seconds)

	l.limit.Move(page.Move{Time: at, From: o.Limit, To: d.Limit, Reason: label(d.Reason)})
	l.running.Add(at, running)
	if o.Tasks > 0 {
		l.Latency.Add(o.Latency, seconds)
		l.latency.Add(at, o.Latency)
	}
	if o.Tasks > 0 && o.Bound && o.Concurrency >= 1 {
		level := &l.Levels[min(int(math.Round(2*math.Log2(o.Concurrency))), len(l.Levels)-1)]
		level.Concurrency.Add(o.Concurrency, float64(o.Tasks))
		level.Rate.Add(o.Rate, float64(o.Tasks))
	}
	if o.Cores > 1e-3 && o.Limit > 0 {
		e.Recorded.Procs.Add(o.Cores, seconds)
		e.Recorded.Busy.Add(o.CPU/o.Cores, seconds)
		r.cpu.Add(at, o.CPU/o.Cores)
	}
	if d.SetPoint > 0 {
		r.setPoint.Add(at, d.SetPoint/100)
	}
}

func (r *recordingReader) stage(e *Evidence, line entry, at float64) {
	now, name := *line.Stage, label(line.Name)
	drawn := name                                          // as its limiter is, so that the two make one line
	if name == "" || name == "Stream" || name == "Batch" { // no WithName
		name = fmt.Sprint(cmp.Or(name, "stage"), " ", now.Number)
		drawn = limiterName(entry{ID: line.ID})
	}
	s := r.stages[name]
	if s == nil && len(r.stages) >= maxLimiters {
		e.Note("Only the first %d stages were read. Stages with one name count as one.", maxLimiters)
		return
	}
	if s == nil {
		s = &Stage{Name: name, Process: line.PID, Number: now.Number}
		s.rate.series = e.plot.Series(plot.Throughput, page.Line, drawn, drawn)
		r.stages[name], e.Stages = s, append(e.Stages, s)
	}
	if s.Limiter == nil {
		s.Limiter = r.decided[identity{pid: line.PID, id: line.ID}].by
	}
	last, _ := r.staged.swap(identity{line.PID, line.ID, now.Number}, now)
	if now.Starved < last.Starved || now.Busy < last.Busy || now.Blocked < last.Blocked { // it has run again
		last = stageTotals{}
	}
	s.rate.add(at, max(0, now.Items-last.Items))
	s.Starved += max(0, now.Starved-last.Starved)
	s.Busy += max(0, now.Busy-last.Busy)
	s.Blocked += max(0, now.Blocked-last.Blocked)
}
