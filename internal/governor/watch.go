package governor

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

// New tasks have a glance to show what they take before more follow them, unless a task ends first,
// and after a surprise they have a stare. Longer catches tasks that are slower to allocate, and
// starts tasks more slowly when room is short.
const (
	glance = 200 * time.Microsecond
	stare  = 20 * time.Millisecond
)

// A watch bounds the tasks that have started and have yet to show what they take.
type watch struct {
	bears  int // how many the room could bear, if they were large
	unseen int // running tasks that began after the last look
	behind int // earlier ones that may still have been waiting to run then
	queued int // goroutines that were waiting to run, at the last reading

	looks               int
	glanceEnd, stareEnd time.Duration
}

// started notes the start of a task, and returns the look that it follows.
func (w *watch) started(now time.Duration) (look int) {
	if w.unseen == 0 {
		w.glanceEnd = now + glance
	}
	w.unseen++
	return w.looks
}

// left notes that a task which followed a look has given up its slot.
func (w *watch) left(look int) {
	if look == w.looks {
		w.unseen--
	}
}

// doubted is the tasks that count. Waiting for those that are behind idles no core,
// but other goroutines may be what fills the cores, so the guess is exempt.
func (w *watch) doubted(running int) int {
	if running < law.Guess {
		return w.unseen
	}
	return w.unseen + w.behind
}

func (w *watch) admits(running int) bool { return w.doubted(running) < w.bears }

// needsLook reports whether no more tasks may start until some have been seen.
func (w *watch) needsLook(running int) bool { return w.doubted(running) >= max(w.bears, 1) }

// lookAt is when they will have had their turn to run.
func (w *watch) lookAt() time.Duration { return max(w.glanceEnd, w.stareEnd) }

// looked follows a reading that was taken at that time or later.
func (w *watch) looked(now time.Duration, running int) {
	if now < w.stareEnd { // it brought a surprise
		return
	}
	w.unseen, w.behind, w.glanceEnd = 0, min(w.unseen+w.behind, w.queued, running), now+glance
	w.looks++
}
