// Package measure lists the metrics of limiters and stages, so that every exporter
// gives the same ones.
package measure

import (
	"cmp"
	"strings"

	"github.com/flyball-go/flyball"
)

// Sources are what is measured.
type Sources struct {
	Limiters []*flyball.Limiter
	Sets     []func() []flyball.Stats
	Monitors []*flyball.Monitor
}

// A Metric is named by each convention. Its series differ in Subject, and in Kind if it has one.
type Metric struct {
	Prometheus, OTel, Unit, Help string
	Subject, Kind                string // names of labels
	Counter                      bool
}

// Metrics is every metric, by the indexes below.
var Metrics = [...]Metric{
	limit:    {"limiter_limit", "limiter.limit", "{task}", "The most tasks admitted at once.", "limiter", "", false},
	tasks:    {"limiter_tasks", "limiter.task.count", "{task}", "Tasks that are running, or waiting for a slot.", "limiter", "state", false},
	pace:     {"limiter_pace_per_second", "limiter.pace", "{task}/s", "The most tasks started in a second, or 0 for no pacing.", "limiter", "", false},
	attempts: {"limiter_attempts_total", "limiter.attempts", "{attempt}", "Attempts that have succeeded, failed or been refused.", "limiter", "outcome", true},

	stageLimit: {"stage_limit", "stage.limit", "{task}", "The most tasks of the stage at once.", "stage", "", false},
	items:      {"stage_items_total", "stage.items", "{item}", "Items that have passed through.", "stage", "", true},
	batch:      {"stage_batch_items", "stage.batch.size", "{item}", "Items in a task.", "stage", "", false},
	buffered:   {"stage_buffer_items", "stage.buffer.usage", "{item}", "Items read and not yet consumed.", "stage", "", false},
	buffer:     {"stage_buffer_limit_items", "stage.buffer.limit", "{item}", "The most items that may be read ahead.", "stage", "", false},
	seconds:    {"stage_seconds_total", "stage.time", "s", "Time spent starved, busy or blocked.", "stage", "state", true},
}

const (
	limit = iota
	tasks
	pace
	attempts
	stageLimit
	items
	batch
	buffered
	buffer
	seconds
)

// A Series is one of Metrics, with the values of its labels.
type Series struct {
	Metric        int
	Subject, Kind string
}

// Read returns the value of each series. Sources of one name are added up, since a
// series may appear only once.
func (s Sources) Read() map[Series]float64 {
	values := map[Series]float64{}
	for r, v := range s.readings() {
		values[r.Series] += v
	}
	return values
}

// A reading is one source's share of a series.
type reading struct {
	Series
	list, stage int // tell sources of one name apart
}

func (s Sources) readings() map[reading]float64 {
	values := map[reading]float64{}
	var name string
	var list, number int
	add := func(metric int, kind string, v float64) {
		series := Series{metric, strings.ToValidUTF8(cmp.Or(name, "unnamed"), "\uFFFD"), kind}
		values[reading{series, list, number}] += v
	}
	for i, set := range s.limiters() {
		for _, l := range set {
			name, list = l.Name, i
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
		for j, stage := range m.Stages() {
			name, list, number = stage.Name, i, j
			add(stageLimit, "", float64(stage.Limit))
			add(items, "", float64(stage.Items))
			add(batch, "", float64(stage.Batch))
			add(buffered, "", float64(stage.Buffered))
			add(buffer, "", float64(stage.Buffer))
			add(seconds, string(flyball.Starved), stage.Starved.Seconds())
			add(seconds, string(flyball.Busy), stage.Busy.Seconds())
			add(seconds, string(flyball.Blocked), stage.Blocked.Seconds())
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
