package governor

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

// A round is the tasks that have ended since the last decision.
type round struct {
	began       time.Duration
	full, slack tally // by whether the limit was nearly reached as they started
	stale       tally // those that started under another setting
	refused     int
	exhausted   bool

	busy      float64 // the time that tasks have spent in flight
	busyUntil time.Duration

	ended, shown int // tasks of any kind, now and when the law last looked
	shownAt      time.Duration
}

// A tally sums what tasks went through.
//
// The rate is the successes that tasks saw while they ran, over the time that
// they ran. Unlike a count over a window it is exact when tasks end in bursts,
// and unlike limit ÷ latency it is not fooled when the quick ones end first.
type tally struct {
	tasks, failed                    int
	met, items, saw                  float64
	took, squared                    float64 // nanoseconds; and their square, per item
	logs, logsSquared                float64
	crowds, crowdsSquared, crowdLogs float64 // of the tasks that each item met
}

// pass notes that so many tasks have been running until now.
func (r *round) pass(now time.Duration, running int) {
	r.busy += float64(max(now-r.busyUntil, 0)) * float64(running)
	r.busyUntil = max(now, r.busyUntil)
}

func (r *round) tallyOf(t Task, setting int) *tally {
	switch {
	case t.setting != setting:
		return &r.stale
	case t.full:
		return &r.full
	}
	return &r.slack
}

func (s *tally) add(t Task, took time.Duration, items, failed int, saw int64) {
	s.tasks++
	s.failed += failed
	s.met += float64(t.met)
	s.items += float64(items)
	s.saw += float64(saw)
	s.took += float64(took)
	s.squared += float64(took) * float64(took) / float64(items)
	log := math.Log(float64(max(took, 1)) / float64(items) / float64(time.Second))
	s.logs += float64(items) * log
	s.logsSquared += float64(items) * log * log
	crowd := float64(t.met)
	s.crowds += float64(items) * crowd
	s.crowdsSquared += float64(items) * crowd * crowd
	s.crowdLogs += float64(items) * crowd * log
}

func (s *tally) merge(t tally) {
	s.tasks += t.tasks
	s.failed += t.failed
	s.met += t.met
	s.items += t.items
	s.saw += t.saw
	s.took += t.took
	s.squared += t.squared
	s.logs += t.logs
	s.logsSquared += t.logsSquared
	s.crowds += t.crowds
	s.crowdsSquared += t.crowdsSquared
	s.crowdLogs += t.crowdLogs
}

func (s *tally) spread() float64 {
	if s.took == 0 {
		return 0
	}
	return math.Sqrt(max(0, s.squared*s.items/(s.took*s.took)-1))
}

// crowding is [law.Ended.Crowding].
func (s *tally) crowding() float64 {
	crowd := s.crowds / s.items
	variance := s.crowdsSquared/s.items - crowd*crowd
	if variance < 1 { // they all met about as many
		return 0
	}
	return (s.crowdLogs/s.items - crowd*s.logs/s.items) / math.Sqrt(variance)
}

func (r *round) allEnded(now time.Duration) law.Ended {
	s := r.stale
	s.merge(r.full)
	s.merge(r.slack)
	if s.tasks == 0 {
		return law.Ended{}
	}
	log := s.logs / s.items
	return law.Ended{
		Tasks: s.tasks, Items: int(s.items), Failed: s.failed, InFlight: r.busy / float64(max(now-r.began, 1)),
		Latency: time.Duration(s.took / float64(s.tasks)), Spread: s.spread(),
		LogLatency: log, LogSpread: math.Sqrt(max(0, s.logsSquared/s.items-log*log)), Crowding: s.crowding(),
	}
}

// due reports whether there is enough news to show the law.
// Looks thin out as the round grows, so they cost little for each task.
func (r *round) due(now time.Duration, limit int) bool {
	if r.exhausted {
		return true
	}
	news := r.ended - r.shown
	failing := r.full.failed+r.slack.failed+r.stale.failed > 0 // a cap may be failing hundreds in a millisecond
	return (now-r.began >= time.Millisecond || failing) && (news > r.shown/16 || r.ended == limit || now-r.shownAt > (now-r.began)/8)
}

func (r *round) observe(now time.Duration, bound bool) law.Observation {
	r.shown, r.shownAt = r.ended, now
	o := law.Observation{Elapsed: now - r.began, Ended: r.allEnded(now), Refused: r.refused, Exhausted: r.exhausted, Bound: bound}
	s := r.full
	if !bound {
		s.merge(r.slack)
	}
	if s.tasks == 0 {
		return o
	}
	n := float64(s.tasks)
	o.Tasks, o.Failed = s.tasks, s.failed
	o.Concurrency, o.Grain = s.met/n, s.items/n
	o.Latency, o.LogLatency = time.Duration(s.took/n), s.logs/s.items
	if s.took > 0 {
		o.Rate = s.saw / s.took * float64(time.Second)
	}
	o.Spread = s.spread()
	return o
}

// recent is the duration of about the last hundred tasks.
type recent struct{ took, squared float64 }

func (r *recent) add(took time.Duration) {
	r.took = 0.99*r.took + float64(took)
	r.squared = 0.99*r.squared + float64(took)*float64(took)
}

// typical is the length of the task that a slot is found running, so rare long
// tasks count for the time that they take up.
func (r *recent) typical() time.Duration { return time.Duration(r.squared / max(r.took, 1)) }
