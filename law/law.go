// Package law holds the control laws that choose a limiter's limit.
//
// A law is arithmetic: it has no clock, lock, goroutine or source of chance.
// It is shown what the tasks of the current round went through, and either
// asks to see more or decides, which starts the next round. The same code
// therefore runs in production and in a simulator.
//
// [Knee] is the default. [PID] and [Fixed] are there to compare it with.
package law

import "time"

// A Law turns observations into limits. It serves one limiter, which never
// calls it concurrently.
type Law interface {
	// Decide returns the setting for the next round, or false to let this
	// round go on. It is called once before any task starts, with a Limit of
	// 0; then as tasks end, after each refusal, and now and then while tasks
	// wait. It runs under the limiter's lock, so it must be quick.
	Decide(Observation) (Decision, bool)
}

// A Decision is the setting for one round. The limiter clamps it to its own
// bounds.
type Decision struct {
	Limit  int     // the most tasks in flight
	Pace   float64 // the most tasks started in a second; 0 for no pacing
	Strict bool    // the other side allows no burst, so a late start must not be made up for
	Reason string  // why, for a person to read

	SetPoint float64 // the CPU use aimed at, in percent, by a law that has one; only for plots
}

// An Observation is the state of a limiter and the round so far.
type Observation struct {
	Limit    int // in force now
	Min, Max int // what a decision is clamped to; Max falls as memory runs short
	Running  int // tasks in flight
	Waiting  int // tasks ready to start

	Clock   time.Duration // since the Unix epoch, for keeping step with other machines
	Age     time.Duration // how long the limiter has had work
	Elapsed time.Duration // since the round began
	Quiet   time.Duration // how long tasks have been running with none ending
	Typical time.Duration // how long recent tasks took, under any setting, weighted by their length
	Done    int64         // items that have succeeded since the limiter began
	Batched int64         // of those, the ones that went in another item's call
	Refused int           // attempts in this round that the other side was too busy for

	// Exhausted reports that a task has just failed for want of file descriptors or of a
	// database's connections. It is not tried again.
	Exhausted bool

	// Bound reports that the setting has just been holding work back. If so,
	// the figures below leave out tasks that started with the limit far from
	// full. They always leave out refusals, cancelled tasks and tasks that
	// started under another setting.
	Bound bool

	// MaxSlowdown is how many times slower the limiter may make the other side, for
	// everyone who uses it. It is 0 for the default, and may be +Inf.
	MaxSlowdown float64

	// Start is the limit to start from, if other calls of the same code suggest one. Otherwise it is 0.
	Start int

	// Finite reports that Running and Waiting are all the tasks that are left, as in a
	// loop. Otherwise any number may be yet to come.
	Finite bool

	Tasks       int           // tasks measured
	Failed      int           // their items that returned an error
	Concurrency float64       // mean number in flight as one started, itself included
	Rate        float64       // items that succeeded a second while they ran
	Latency     time.Duration // mean time of a task
	Grain       float64       // mean items in a task: above 1 when a loop runs chunks
	LogLatency  float64       // mean natural logarithm of an item's seconds, which stragglers barely move
	Spread      float64       // standard deviation of an item's time, over its mean

	Ended Ended // all the tasks of the round, whenever they started

	CPU   float64 // cores that this process kept busy; 0 if unknown
	Cores float64 // cores that it may use; 0 if unknown

	Collections int64 // of this process's garbage, so far; 0 if unknown

	Memory     int64 // bytes that the process holds; 0 if unknown
	TaskMemory int64 // bytes that one more task is expected to add
}

// Ended describes the tasks that have succeeded or failed in a round. Since it leaves
// none out, it sees slow tasks in their true share soon after a change of setting.
type Ended struct {
	Tasks         int
	Items, Failed int           // in those tasks
	InFlight      float64       // mean number in flight over the round
	Latency       time.Duration // mean time of a task
	Spread        float64       // standard deviation of an item's time, over its mean
	LogLatency    float64       // mean natural logarithm of an item's seconds
	LogSpread     float64       // standard deviation of that logarithm
	Crowding      float64       // the part of it that goes with how many tasks were in flight as each started
}

// Fixed returns a law that always chooses n. The limiter's bounds and its
// guards still apply. It panics if n is not positive.
func Fixed(n int) Law {
	if n < 1 {
		panic("law: Fixed needs a positive limit")
	}
	return fixed(n)
}

type fixed int

func (n fixed) Decide(Observation) (Decision, bool) {
	return Decision{Limit: int(n), Reason: "the limit is fixed"}, true
}

// calls is how many calls have succeeded, which is what a server that refuses work counts.
func (o Observation) calls() int64 { return o.Done - o.Batched }
