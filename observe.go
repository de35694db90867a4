package flyball

import (
	"context"
	"log/slog"
	"time"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/record"
	"github.com/flyball-go/flyball/law"
)

// An Event is one decision of a limiter, with what it had observed. Decisions that
// change nothing make at most one every 10 ms. A loop too small to need a limiter
// makes none.
type Event struct {
	Time     time.Time
	ID       int    // of the limiter, within the process
	Name     string // from [WithName]
	Observed law.Observation
	Decision law.Decision // as it was applied, within the limiter's bounds and memory
	Missed   int          // events just before this one that a slow observer lost
}

// WithObserver calls f for each [Event], in order, on a goroutine apart from the
// work. If f falls thousands of events behind it misses some. A call returns once f
// has seen all of its own limiter's events. Several observers may be given.
func WithObserver(f func(Event)) Option {
	return config.Require(f != nil, "needs a function, not nil", observer("WithObserver", f))
}

// observer returns an option that adds f to the observers.
func observer(name string, f func(Event)) Option {
	return config.Tuning(name, func(c *gate.Config) {
		earlier := c.Observer
		c.Observer = func(e gate.Event) {
			if earlier != nil {
				earlier(e)
			}
			f(Event(e))
		}
	})
}

// WithLogger logs each [Event] as [WithObserver] would see it: at level Info if the
// limit moved, and otherwise at Debug.
func WithLogger(l *slog.Logger) Option {
	log := observer("WithLogger", func(e Event) {
		ctx, level, o := context.Background(), slog.LevelDebug, e.Observed
		if e.Decision.Limit != o.Limit {
			level = slog.LevelInfo
		}
		if !l.Enabled(ctx, level) {
			return
		}
		r := slog.NewRecord(e.Time, level, "flyball decision", 0)
		r.AddAttrs(
			slog.String("limiter", e.Name), slog.Int("id", e.ID), slog.String("reason", e.Decision.Reason),
			slog.Int("limit", e.Decision.Limit), slog.Int("was", o.Limit), slog.Float64("pace", record.Round(e.Decision.Pace)),
			slog.Int("in_flight", o.Running), slog.Int("waiting", o.Waiting), slog.Int("refused", o.Refused),
			slog.Float64("rate", record.Round(o.Rate)), slog.Duration("latency", o.Latency), slog.Float64("cpu", record.Round(o.CPU)),
		)
		_ = l.Handler().Handle(ctx, r) // as a Logger does
	})
	return config.Require(l != nil, "needs a Logger, not nil", log)
}

// WithRecording appends each [Event] to a file, for flyball explain to read, as
// FLYBALL_RECORD does for every limiter in the process. A slow disk loses lines, and
// a failing one is logged once; neither holds up the work.
func WithRecording(path string) Option {
	return config.Require(path != "", "needs the name of a file",
		config.Tuning("WithRecording", func(c *gate.Config) { c.Recording = path }))
}
