package engine

import (
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

// Settings are what a call's options have chosen.
type Settings struct {
	Gate   gate.Config // for a gate of the call's own
	Shared *gate.Gate  // or else this one

	Retries                 int
	KeepGoing, Unordered    bool
	Grain, Buffer, MaxBatch int
	MaxWait                 time.Duration
	Monitor                 *Monitor

	// These make the errors that users see, whose types are part of the API.
	ItemError func(index int, err error) error
	WrapPanic func(recovered any) any
}

// pinnedAtStart spares small loops a look at the environment. Limiters look afresh.
var pinnedAtStart = sync.OnceValue(func() bool {
	_, pinned := gate.Pinned()
	return pinned
})

// untuned reports whether the choice of concurrency is wholly flyball's, and unwatched.
func (s *Settings) untuned() bool {
	return !pinnedAtStart() && s.Shared == nil && s.Gate.NewLaw == nil && s.Gate.Min <= 1 && s.Monitor == nil && s.Gate.Rate.N == 0
}

// ceiling is the most tasks that one call may run, whatever its gate allows.
// A gate of the call's own enforces WithMax itself, and must see the tasks that
// it holds back, or its law would take the limit for slack and never test it.
func (s *Settings) ceiling() int {
	if s.Shared != nil && s.Gate.Max > 0 {
		return s.Gate.Max
	}
	return max(s.Gate.Max, 1<<20)
}
