// Package config turns options into the settings of a gate and an engine.
package config

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/law"
)

// A Kind is a set of the functions that take options.
type Kind uint8

// The kinds.
const (
	Limiter Kind = 1 << iota
	Loop         // over a slice
	Range        // over indexes
	Group
	Stream
	Batch
	Client // of package service

	Stages = Stream | Batch
	Calls  = Loop | Range | Group | Stages
	All    = Limiter | Client | Calls
)

// An Option is a flyball.Option.
type Option struct {
	name    string
	applies Kind
	tunes   bool   // it sets up a limiter, so it means nothing beside a shared one
	problem string // empty unless it is a bad option
	set     func(*engine.Settings)
}

// New returns an option for some kinds of function.
func New(name string, applies Kind, set func(*engine.Settings)) Option {
	return Option{name: name, applies: applies, set: set}
}

// Tuning returns an option that sets up a limiter.
func Tuning(name string, set func(*gate.Config)) Option {
	return Option{name: name, applies: All, tunes: true, set: func(s *engine.Settings) { set(&s.Gate) }}
}

// Require returns o, which is a bad option unless ok.
func Require(ok bool, problem string, o Option) Option {
	if !ok {
		o.problem = problem
	}
	return o
}

// Apply checks the options that were given to a function of kind k, and applies them to s.
func Apply(s *engine.Settings, k Kind, opts []Option) error {
	tuning := ""
	for _, o := range opts {
		switch {
		case o.set == nil:
			return errors.New("an Option is the zero value")
		case o.problem != "":
			return fmt.Errorf("%s %s", o.name, o.problem)
		case o.applies&k == 0:
			return fmt.Errorf("%s means nothing here", o.name)
		case o.tunes:
			tuning = o.name
		}
		o.set(s)
	}
	switch g := &s.Gate; {
	case s.Shared != nil && tuning != "":
		return fmt.Errorf("%s means nothing beside WithLimiter; give it to NewLimiter", tuning)
	case g.Max > 0 && g.Min > g.Max:
		return fmt.Errorf("WithMin(%d) is above WithMax(%d)", g.Min, g.Max)
	case g.Host != nil && g.MemoryLimit > 0:
		return errors.New("WithMemoryLimit means nothing beside WithHost")
	case s.MaxBatch > 0 && s.Grain > s.MaxBatch:
		return fmt.Errorf("WithGrain(%d) is above WithMaxBatch(%d)", s.Grain, s.MaxBatch)
	case s.Key != nil && s.Grain > 0:
		return errors.New("WithGrain means nothing beside WithKey")
	case g.NewLaw != nil:
		return checkLaw(g)
	}
	return nil
}

// checkLaw makes the first gate's law now, while there is a caller to return an error to.
func checkLaw(c *gate.Config) error {
	newLaw := c.NewLaw
	first := newLaw()
	if first == nil {
		return errors.New("WithLaw's function returned nil")
	}
	var taken atomic.Bool
	c.NewLaw = func() law.Law {
		if taken.Swap(true) {
			return newLaw()
		}
		return first
	}
	return nil
}
