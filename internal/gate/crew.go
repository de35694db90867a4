package gate

import (
	"context"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// Work is a supply of tasks. All its methods but Run are called under the
// gate's lock, so they need none of their own and must be quick.
type Work[T any] interface {
	// Ready is how many tasks could start now.
	Ready() int

	// Take removes the next one.
	Take() T

	// Run performs it.
	Run(Ticket, *T) governor.Result

	// Done follows Run, even one that ended its goroutine. probing reports a
	// refusal that the law brought about.
	Done(task *T, r governor.Result, probing bool)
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
	stopped bool
	idle    chan struct{} // made by a waiter, closed when nothing is left

	again   []T                      // tasks whose delay is over
	delayed map[*time.Timer]struct{} // and those whose delay is not

	relief *worker[T] // the goroutine that has just ended a task
}

type worker[T any] struct {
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
	c.stopped, c.again, c.delayed = true, nil, nil
}

// Later runs task after a delay that holds no slot, ahead of new tasks. It
// must be called under the lock.
func (c *Crew[T]) Later(delay time.Duration, task T) {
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
				c.again = append(c.again, task)
			}
		})
	})
	c.delayed[timer] = struct{}{}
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
	ready := len(c.again) + min(c.work.Ready(), c.max)
	return min(ready, c.max-c.running)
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
		w = new(worker[T])
	}
	w.ticket, w.busy = t, true
	if len(c.again) > 0 {
		w.task, c.again = c.again[0], c.again[1:]
	} else {
		w.task = c.work.Take()
	}
	c.running++
	c.gate.setWant(&c.claim, c.want())
	if c.relief == nil {
		go c.run(w)
	}
	c.relief = nil
}

func (c *Crew[T]) run(w *worker[T]) {
	defer func() {
		if w.busy { // Run called runtime.Goexit, or is crashing the program
			c.finish(w, governor.Result{Outcome: governor.Cancelled}, nil)
		}
	}()
	for w.busy {
		c.finish(w, c.work.Run(w.ticket, &w.task), w)
	}
}

// finish ends w's task, and offers the crew's next one to relief.
func (c *Crew[T]) finish(w *worker[T], r governor.Result, relief *worker[T]) {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	now := c.gate.now()
	w.busy = false
	c.running--
	c.work.Done(&w.task, r, c.gate.end(w.ticket.slot, now, r))
	c.relief = relief
	c.refresh(now)
	c.relief = nil
}
