package engine

import (
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// minWindow is how many items a stage may always read ahead. More keeps more
	// long tasks going before any has ended, and holds more large items.
	minWindow = 32

	// maxBuffer bounds the read-ahead of the quickest items.
	maxBuffer = 1 << 16

	// slack is the flow that a stage buffers to ride out the scheduler. More wakes
	// goroutines less often, and holds more memory.
	slack = 4 * time.Millisecond

	// depth is how many times the items in flight a stage buffers, so that the
	// limit can grow and workers can pass a straggler. More is faster when times
	// vary widely, and holds more memory.
	depth = 6
)

// A window is how many items a stage may hold.
//
// It follows the rate at which the consumer takes them, by Little's law. So a
// straggler or a slow consumer can't widen it, and nor can large items, which
// are slow to make.
type window struct {
	size  int
	fixed int // from WithBuffer

	rate  float64 // items a second
	since time.Duration
	items int // consumed since then
}

func (w *window) open(fixed, inFlight int) {
	w.size, w.fixed, w.since = minWindow+inFlight, fixed, gate.Now()
}

// limit is the window's size, if that is at least least, within the user's bound.
func (w *window) limit(least int) int {
	if w.fixed > 0 {
		return min(w.fixed, max(w.size, least))
	}
	return max(w.size, least)
}

// tune notes that the consumer has taken some items, of which the limit lets
// capacity run at once, in tasks that take the typical time.
func (w *window) tune(items, capacity int, typical time.Duration) {
	now, period := gate.Now(), max(typical, slack/2)
	w.items += items
	if elapsed := now - w.since; elapsed >= 2*period {
		w.rate = max(float64(w.items)/elapsed.Seconds(), w.rate/2)
		w.since, w.items = now, 0
	} else {
		w.rate = max(w.rate, float64(w.items)/max(elapsed, period).Seconds())
	}
	inFlight := min(w.rate*typical.Seconds(), float64(capacity))
	w.size = minWindow + int(min(w.rate*slack.Seconds(), maxBuffer)+depth*inFlight)
}
