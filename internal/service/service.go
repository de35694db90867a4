// Package service is what flyhttp and flygrpc share: a client's limiters, one for
// each key, and a server's queue.
package service

import (
	"context"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
)

// The results that carry nothing but an outcome.
var (
	Succeeded = governor.Result{Outcome: governor.Succeeded}
	Failed    = governor.Result{Outcome: governor.Failed}
	Refused   = governor.Result{Outcome: governor.Refused}
	Cancelled = governor.Result{Outcome: governor.Cancelled}
)

// A limiter is a gate with its name.
type limiter struct {
	gate *gate.Gate
	name string
}

// newLimiter adds key to the name that the user gave.
func newLimiter(c gate.Config, key string) limiter {
	c.Name = strings.TrimSpace(c.Name + " " + key)
	return limiter{gate.New(c), c.Name}
}

func (l limiter) stats() flyball.Stats {
	s := l.gate.Stats()
	return flyball.Stats{
		Name: l.name, Limit: s.Limit, InFlight: s.InFlight, Waiting: s.Waiting, Pace: s.Pace, Reason: s.Reason,
		Succeeded: s.Succeeded, Failed: s.Failed, Refused: s.Refused,
	}
}

// outlasts reports whether ctx's deadline, if it has one, is more than d away.
// It goes by the clock, since other timers for a deadline may fire before ctx's.
func outlasts(ctx context.Context, d time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > d
}
