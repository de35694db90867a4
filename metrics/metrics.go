// Package metrics reads limiters and pipeline stages as named series of numbers. It
// is what flyprom and flyotel export, and what an exporter to another system needs
// to give the same metrics. They are listed in docs/watching.md.
package metrics

import (
	"cmp"
	"strings"

	"github.com/flyball-go/flyball"
)

// A Metric is one quantity that is measured.
type Metric struct {
	Prometheus, OTel string // its name by each convention, without the prefix "flyball"
	Unit, Help       string
	Subject          string // "limiter" or "stage": the label that holds a series' Name
	Kind             string // the label that holds a series' Kind, if the metric has one
	Counter          bool   // it is a running total, and not a level
}

var (
	limit    = Metric{"limiter_limit", "limiter.limit", "{task}", "The most tasks admitted at once.", "limiter", "", false}
	tasks    = Metric{"limiter_tasks", "limiter.task.count", "{task}", "Tasks that are running, or waiting for a slot.", "limiter", "state", false}
	pace     = Metric{"limiter_pace_per_second", "limiter.pace", "{task}/s", "The most tasks started in a second, or 0 for no pacing.", "limiter", "", false}
	attempts = Metric{"limiter_attempts_total", "limiter.attempts", "{attempt}", "Attempts that have succeeded, failed or been refused.", "limiter", "outcome", true}

	stageLimit = Metric{"stage_limit", "stage.limit", "{task}", "The most tasks of the stage at once.", "stage", "", false}
	items      = Metric{"stage_items_total", "stage.items", "{item}", "Items that have passed through.", "stage", "", true}
	batch      = Metric{"stage_batch_items", "stage.batch.size", "{item}", "Items in a task.", "stage", "", false}
	buffered   = Metric{"stage_buffer_items", "stage.buffer.usage", "{item}", "Items read and not yet consumed.", "stage", "", false}
	buffer     = Metric{"stage_buffer_limit_items", "stage.buffer.limit", "{item}", "The most items that may be read ahead.", "stage", "", false}
	seconds    = Metric{"stage_seconds_total", "stage.time", "s", "Time spent starved, busy or blocked.", "stage", "state", true}
)

// All returns every metric. Later versions may add more.
func All() []Metric {
	return []Metric{limit, tasks, pace, attempts, stageLimit, items, batch, buffered, buffer, seconds}
}

// A Series is a metric with the values of its labels.
type Series struct {
	Metric Metric
	Name   string // from [flyball.WithName], as valid UTF-8, or "unnamed"
	Kind   string // such as "running" or "refused"
}

// Sources are what is measured.
type Sources struct {
	Limiters []*flyball.Limiter
	Sets     []func() []flyball.Stats // limiters that come and go, such as a transport's
	Monitors []*flyball.Monitor
}

// Read returns the value of each series. Sources of one name are added up. A counter
// falls only when a limiter leaves one of the Sets; [Totals] hides that.
func (s Sources) Read() map[Series]float64 {
	values := map[Series]float64{}
	for share, v := range s.shares() {
		values[share.Series] += v
	}
	return values
}

// A share is the part of a series that comes from one limiter, set or monitor.
type share struct {
	Series
	source int
}

func (s Sources) shares() map[share]float64 {
	values := map[share]float64{}
	adder := func(source int, name string) func(Metric, string, float64) {
		name = strings.ToValidUTF8(cmp.Or(name, "unnamed"), "\uFFFD")
		return func(m Metric, kind string, v float64) { values[share{Series{m, name, kind}, source}] += v }
	}
	for i, set := range s.limiters() {
		for _, l := range set {
			add := adder(i, l.Name)
			add(limit, "", float64(l.Limit))
			add(tasks, "running", float64(l.InFlight))
			add(tasks, "waiting", float64(l.Waiting))
			add(pace, "", l.Pace)
			add(attempts, "succeeded", float64(l.Succeeded))
			add(attempts, "failed", float64(l.Failed))
			add(attempts, "refused", float64(l.Refused))
		}
	}
	for i, m := range s.Monitors {
		for _, stage := range m.Stages() {
			add := adder(i, stage.Name)
			add(stageLimit, "", float64(stage.Limit))
			add(items, "", float64(stage.Total.Items))
			add(batch, "", float64(stage.Batch))
			add(buffered, "", float64(stage.Buffered))
			add(buffer, "", float64(stage.Buffer))
			add(seconds, string(flyball.Starved), stage.Total.Starved.Seconds())
			add(seconds, string(flyball.Busy), stage.Total.Busy.Seconds())
			add(seconds, string(flyball.Blocked), stage.Total.Blocked.Seconds())
		}
	}
	return values
}

func (s Sources) limiters() (sets [][]flyball.Stats) {
	for _, l := range s.Limiters {
		sets = append(sets, []flyball.Stats{l.Stats()})
	}
	for _, set := range s.Sets {
		sets = append(sets, set())
	}
	return sets
}
