package governor

import "time"

// An Outcome classes an attempt.
type Outcome uint8

// The outcomes. A cancelled attempt says nothing about the load.
const (
	Succeeded Outcome = iota
	Failed
	Refused
	Cancelled
)

// A Result is how a task ended.
type Result struct {
	Outcome    Outcome
	Items      int           // items attempted; 0 means 1
	Whole      bool          // they share the outcome; otherwise all but the last succeeded
	Atypical   bool          // its time is no guide to that of later tasks
	Exhausted  bool          // it failed since the tasks had used something up
	RetryAfter time.Duration // how long a refusing server asked to be left alone
}

// A Task is the governor's note of a task's start.
type Task struct {
	start    time.Duration
	done     int64 // items that had succeeded by then
	met      int   // tasks in flight, this one included
	setting  int   // counts changes of limit or pace
	stalls   int
	look     int  // the guard's latest, or 0 if the task is not counted among the unseen
	full     bool // the limit was nearly reached
	untimed  bool
	borrowed bool // it runs in another task's slot

	hasLeft bool
	waits   int           // calls of Leave with no Return
	left    time.Duration // at the first of them
}

// Age is how long the task has been running, but for the time that it was away.
func (t *Task) Age(now time.Duration) time.Duration {
	if t.waits > 0 {
		now = t.left
	}
	return max(now-t.start, 0)
}

// isFull reports whether a task that meets so many shows what the setting gives.
func (g *Governor) isFull(met int) bool { return met >= g.limit-g.limit/4 || g.decision.Pace > 0 }
