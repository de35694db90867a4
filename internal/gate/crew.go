package gate

import (
	"context"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// Work is a supply of tasks. All its methods but Run and Extend are called
// under the gate's lock, so they need none of their own and must be quick.
type Work[T any] interface {
	// Ready is how many tasks could start now.
	Ready() int

	// Take removes the next one.
	Take() T

	// Run performs it.
	Run(Ticket, T) governor.Result

	// Extend may add to a task that has just run, which is then run again. It is
	// called when the lock is taken, as a better use of the slot than waiting.
	Extend(T) bool

	// Done follows Run, even one that ended its goroutine.
	Done(T, Report)
}

// A Report is how a task went.
type Report struct {
	governor.Result
	Took    time.Duration
	Age     time.Duration // of the crew
	Probing bool          // it was refused under a limit that has now been lowered
	Roomy   bool          // memory would allow twice the tasks
}

// A Crew runs Work on as many goroutines as the gate allows. There is no
// dispatcher: a grant starts a goroutine, which carries on for as long as the
// next grant is also its crew's.
type Crew[T any] struct {
	gate    *Gate
	work    Work[T]
	claim   claim
	max     int
	running int
	began   time.Duration // its first task
	stopped bool
	idle    chan struct{} // made by a waiter, closed when nothing is left

	delayed map[*time.Timer]struct{}

	relief *Worker[T] // the goroutine that has just ended a task
}

// A Worker is a goroutine of a crew.
type Worker[T any] struct {
	ticket Ticket
	task   T
	busy   bool
}

// NewCrew returns a crew that runs at most limit tasks at once, and may borrow
// the slot of the task that ctx came from.
func NewCrew[T any](ctx context.Context, g *Gate, limit int, work Work[T]) *Crew[T] {
	c := &Crew[T]{gate: g, work: work, max: limit}
	c.claim.lender, c.claim.grant = g.lenderIn(ctx), c.start
	return c
}

// Update calls change under the lock, and starts whatever that made ready.
func (c *Crew[T]) Update(change func()) {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	change()
	c.refresh(c.gate.now())
}

// Stop starts no further task. It must be called under the lock.
func (c *Crew[T]) Stop() {
	for timer := range c.delayed {
		timer.Stop()
	}
	c.stopped, c.delayed = true, nil
}

// Later calls change under the lock after a delay, unless the crew is stopped
// first. Until then the crew is not idle. It must be called under the lock.
func (c *Crew[T]) Later(delay time.Duration, change func()) {
	if c.stopped {
		return
	}
	if c.delayed == nil {
		c.delayed = make(map[*time.Timer]struct{})
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		c.Update(func() {
			if !c.stopped {
				delete(c.delayed, timer)
				change()
			}
		})
	})
	c.delayed[timer] = struct{}{}
}

// Help starts the work, and does tasks on the caller's goroutine for as long as
// slots come without waiting.
func (c *Crew[T]) Help() {
	w := new(Worker[T])
	c.gate.mu.Lock()
	c.relief = w
	c.refresh(c.gate.now())
	c.relief = nil
	c.gate.mu.Unlock()
	c.run(w)
}

// Adopt gives a slot of a new gate to a task that is already running, calls
// change under the lock, and starts the rest of the work. The task's goroutine
// must call Resume when it ends.
func (c *Crew[T]) Adopt(task T, since time.Duration, change func()) *Worker[T] {
	w := &Worker[T]{task: task, busy: true}
	c.Update(func() {
		w.ticket = c.gate.issue(c.gate.gov.Start(since))
		c.running++
		change()
	})
	return w
}

// Resume ends an adopted task, and goes on as Help does.
func (c *Crew[T]) Resume(w *Worker[T], r governor.Result) {
	c.gate.mu.Lock()
	c.finish(w, r, w)
	c.run(w)
}

// Wait returns once no task is ready, delayed or running. If ctx ends first, it
// stops the crew and waits for those that are running.
func (c *Crew[T]) Wait(ctx context.Context) {
	var idle chan struct{}
	c.Update(func() {
		if c.idle == nil {
			c.idle = make(chan struct{})
		}
		idle = c.idle
	})
	select {
	case <-idle:
	case <-ctx.Done():
		c.Update(c.Stop)
		<-idle
	}
}

func (c *Crew[T]) want() int {
	if c.stopped {
		return 0
	}
	return min(c.work.Ready(), c.max-c.running)
}

func (c *Crew[T]) refresh(now time.Duration) {
	c.gate.setWant(&c.claim, c.want())
	c.gate.dispatch(now)
	if c.idle != nil && c.running == 0 && c.claim.want == 0 && len(c.delayed) == 0 {
		close(c.idle)
		c.idle = nil
	}
}

// start puts the next task in a granted slot.
func (c *Crew[T]) start(t Ticket) {
	w := c.relief
	if w == nil {
		w = new(Worker[T])
	}
	w.ticket, w.task, w.busy = t, c.work.Take(), true
	c.running++
	c.gate.setWant(&c.claim, c.want())
	if c.relief == nil {
		go c.run(w)
	}
	c.relief = nil
}

func (c *Crew[T]) run(w *Worker[T]) {
	defer func() {
		if w.busy { // Run called runtime.Goexit, or is crashing the program
			c.gate.mu.Lock()
			c.finish(w, governor.Result{Outcome: governor.Cancelled}, nil)
		}
	}()
	for w.busy {
		r := c.work.Run(w.ticket, w.task)
		if !c.gate.mu.spin(spins / 16) {
			if c.gate.thronged.Load() && c.work.Extend(w.task) {
				continue
			}
			c.gate.mu.Lock()
		}
		c.finish(w, r, w)
	}
}

// finish ends w's task, and offers the crew's next one to relief. It is called
// with the lock held, and releases it.
func (c *Crew[T]) finish(w *Worker[T], r governor.Result, relief *Worker[T]) {
	defer c.gate.mu.Unlock()
	now := c.gate.now()
	w.busy = false
	c.running--
	if c.began == 0 {
		c.began = now - w.ticket.slot.task.Age(now)
	}
	took := w.ticket.slot.task.Age(now)
	probing := c.gate.end(w.ticket.slot, now, r)
	c.work.Done(w.task, Report{r, took, now - c.began, probing, c.gate.gov.Roomy()})
	c.relief = relief
	c.refresh(now)
	c.relief = nil
}
