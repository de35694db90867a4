package errgroup

import (
	"errors"
	"fmt"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
)

// SetOptions gives the group the options of a [flyball.NewLimiter], or [flyball.WithLimiter]. It
// panics on a bad option, and once the group has been given a function.
//
// WithMax and a shared Limiter are bounds that the group never passes, so tasks that wait for
// each other can deadlock under them, as they can under SetLimit. A group made by WithContext
// from a callback's context may borrow that callback's slot.
func (g *Group) SetOptions(opts ...flyball.Option) {
	s := engine.Settings{Retries: -1}
	err := config.Apply(&s, config.Group, opts)
	switch {
	case g.gate.Load() != nil:
		err = errors.New("it must come before Go and TryGo")
	case s.Retries >= 0:
		err = errors.New("WithRetries means nothing here")
	case s.KeepGoing:
		err = errors.New("ContinueOnError means nothing here")
	case s.Monitor != nil:
		err = errors.New("WithMonitor means nothing here")
	}
	if err != nil {
		panic(fmt.Errorf("errgroup: SetOptions: %w", err))
	}
	g.options = s
}
