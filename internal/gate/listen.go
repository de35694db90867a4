package gate

import (
	"cmp"
	"context"
	"os"
	"runtime/trace"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/record"
	"github.com/flyball-go/flyball/law"
)

// repeatGap is the least time before a decision that changes nothing is passed on.
// A shorter one draws finer plots, for more of the work's CPU.
const repeatGap = 10 * time.Millisecond

// An Event is a decision, with what was observed.
type Event struct {
	Time     time.Time
	ID       int
	Name     string
	Observed law.Observation
	Decision law.Decision
	Missed   int
}

var lastID atomic.Int64

// listeners hear a gate's decisions. They never feed back, or make it wait.
type listeners struct {
	id, most int
	name     string
	file     *record.File
	observer *record.Feed[Event]

	last    law.Decision
	lastAt  time.Duration
	refused int // in rounds that were not passed on
}

func listen(c Config, most int) *listeners {
	l := &listeners{id: int(lastID.Add(1)), most: most, name: c.Name}
	if path := cmp.Or(c.Recording, os.Getenv("FLYBALL_RECORD")); path != "" {
		l.file = record.Open(path)
		if c.Host == nil {
			l.file.WatchRuntime()
		}
	}
	if observe := c.Observer; observe != nil {
		missed := 0
		l.observer = &record.Feed[Event]{Take: func(events []Event, dropped int) {
			events[0].Missed, missed = missed, dropped
			for _, e := range events {
				observe(e)
			}
		}}
	}
	return l
}

// hear is called under the gate's lock.
func (l *listeners) hear(o law.Observation, d law.Decision) {
	if l.file == nil && l.observer == nil && !trace.IsEnabled() {
		return
	}
	l.refused += o.Refused
	if d.Limit == l.last.Limit && d.Pace == l.last.Pace && o.Age-l.lastAt < repeatGap {
		return
	}
	o.Refused, l.refused, l.last, l.lastAt = l.refused, 0, d, o.Age
	now := time.Now()
	if trace.IsEnabled() {
		trace.Logf(context.Background(), "flyball", "%s #%d: limit %d: %s", cmp.Or(l.name, "limiter"), l.id, d.Limit, d.Reason)
	}
	if l.observer != nil {
		l.observer.Give(Event{Time: now, ID: l.id, Name: l.name, Observed: o, Decision: d})
	}
	if l.file != nil {
		l.file.Add(record.Line{
			Time: now, ID: l.id, Name: l.name, Observed: record.Observe(o, l.most),
			Decision: &record.Decision{Limit: d.Limit, Pace: record.Round(d.Pace), SetPoint: record.Round(d.SetPoint), Reason: d.Reason},
		})
	}
}

// Recording reports whether the gate's decisions go to a file.
func (g *Gate) Recording() bool { return g.listeners.file != nil }

// RecordStage adds a line on a stage that runs under the gate, which must be Recording.
func (g *Gate) RecordStage(name string, s record.Stage) {
	g.listeners.file.Add(record.Line{Time: time.Now(), ID: g.listeners.id, Name: name, Stage: &s})
}

// Flush waits for the recording, however slow its disk, and for the observer.
func (g *Gate) Flush() {
	if f := g.listeners.file; f != nil {
		f.Flush()
	}
	g.Settle(true)
}

// Settle ends a call: the recording has a moment to catch up, and if the gate was
// the call's own, the observer has all the time that it needs.
func (g *Gate) Settle(own bool) {
	if l := g.listeners; l.file != nil {
		l.file.Linger()
	}
	if l := g.listeners; own && l.observer != nil {
		l.observer.Wait()
	}
}
