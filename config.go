package flyball

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/law"
)

// A config is the sum of a call's options.
type config struct {
	min, max                int
	limiter                 *Limiter
	newLaw                  func() law.Law
	law                     law.Law
	memoryLimit             int64
	name                    string
	retries                 int
	keepGoing               bool
	grain, buffer, maxBatch int
	maxWait                 time.Duration
	unordered               bool
	monitor                 *Monitor
	recording               string
	observer                func(gate.Event)
	tuning                  string // an option that sets up a limiter, if any was given
}

var defaults = config{retries: 10, maxWait: defaultMaxWait}

// configure checks and applies the options given to the function called caller.
func configure(caller string, k kind, opts []Option) (*config, error) {
	if len(opts) == 0 {
		return &defaults, nil
	}
	c := defaults
	if err := c.apply(k, opts); err != nil {
		return nil, fmt.Errorf("flyball.%s: %w", caller, err)
	}
	return &c, nil
}

func (c *config) apply(k kind, opts []Option) error {
	for _, o := range opts {
		switch {
		case o.set == nil:
			return errors.New("an Option is the zero value")
		case o.problem != "":
			return fmt.Errorf("%s %s", o.name, o.problem)
		case o.applies&k == 0:
			return fmt.Errorf("%s means nothing here", o.name)
		}
		o.set(c)
	}
	switch {
	case c.limiter != nil && c.tuning != "":
		return fmt.Errorf("%s means nothing beside WithLimiter; give it to NewLimiter", c.tuning)
	case c.max > 0 && c.min > c.max:
		return fmt.Errorf("WithMin(%d) is above WithMax(%d)", c.min, c.max)
	case c.maxBatch > 0 && c.grain > c.maxBatch:
		return fmt.Errorf("WithGrain(%d) is above WithMaxBatch(%d)", c.grain, c.maxBatch)
	case c.newLaw != nil:
		if c.law = c.newLaw(); c.law == nil {
			return errors.New("WithLaw's function returned nil")
		}
	}
	return nil
}

// afresh returns c with a law of its own, for a stage, which may run many times.
func (c *config) afresh() *config {
	if c.newLaw == nil {
		return c
	}
	fresh := *c
	fresh.law = c.newLaw()
	return &fresh
}

// pinnedAtStart spares small loops a look at the environment. Limiters look afresh.
var pinnedAtStart = sync.OnceValue(func() bool {
	_, pinned := gate.Pinned()
	return pinned
})

// untuned reports whether the choice of concurrency is wholly flyball's.
func (c *config) untuned() bool {
	return !pinnedAtStart() && c.limiter == nil && c.law == nil && c.min <= 1
}

// gate returns the shared limiter's gate, or a new one.
func (c *config) gate(computing bool) *gate.Gate {
	if c.limiter != nil {
		return c.limiter.gate
	}
	gc := c.gateConfig()
	gc.Computing = computing
	return gate.New(gc)
}

func (c *config) gateConfig() gate.Config {
	return gate.Config{
		Min: c.min, Max: c.max, Law: c.law, MemoryLimit: c.memoryLimit,
		Name: c.name, Recording: c.recording, Observer: c.observer,
	}
}

// ceiling is the most tasks that one call may run, whatever its gate allows.
// A gate of the call's own enforces WithMax itself, and must see the tasks that
// it holds back, or its law would take the limit for slack and never test it.
func (c *config) ceiling() int {
	if c.limiter != nil && c.max > 0 {
		return c.max
	}
	return max(c.max, 1<<20)
}

func nilFunc(caller, name string) error {
	return fmt.Errorf("flyball.%s: %s is a nil function", caller, name)
}
