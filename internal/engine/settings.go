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
	Finished                *[]bool
	Key, Size               any // a func(T) uint64 and a func(T) int64, for items of type T

	// These make the errors that users see, whose types are part of the API.
	ItemError func(index int, err error) error
	WrapPanic func(recovered any) any
}

// pinnedAtStart spares small loops a look at the environment. Limiters look afresh.
var pinnedAtStart = sync.OnceValue(func() bool {
	_, pinned := gate.Pinned()
	return pinned
})

// plain reports whether no option needs a limiter or an engine from the first item on.
func (s *Settings) plain() bool {
	tuned := pinnedAtStart() || s.Shared != nil || s.Gate.NewLaw != nil || s.Gate.Min > 1 || s.Gate.Rate.N > 0
	return !tuned && s.Key == nil && s.Size == nil && s.Monitor == nil && s.Finished == nil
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
