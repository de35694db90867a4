package gate

import (
	"context"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/site"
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

	// Extend is called in place of a wait for the lock, after Run. It may do a little more
	// of the work, and add that to the result. It reports whether it did.
	Extend(T, *governor.Result) bool

	// Done follows Run, even one that ended its goroutine.
	Done(T, Report)
}

// A Report is how a task went.
type Report struct {
	governor.Result
	Took    time.Duration
	Age     time.Duration // of the pool
	Probing bool          // it was refused under a limit that has now been lowered
	Rise    int           // the tasks in flight as it started, if none has yet succeeded among so many; or 0
	Roomy   bool          // memory would allow twice the tasks
}

// A Pool runs Work on as many goroutines as the gate allows. There is no
// dispatcher: a grant starts a goroutine, which carries on for as long as the
// next grant is also its pool's.
type Pool[T any] struct {
	gate    *Gate
	work    Work[T]
	claim   claim
	max     int
	running int
	proven  int           // the most tasks that one has met and succeeded, or the first limit
	began   time.Duration // its first task
	stopped bool
	idle    chan struct{} // made by a waiter, closed when nothing is left

	delayed map[*time.Timer]struct{}

	free *Worker[T] // the goroutine that has just ended a task
}

// A Worker is a goroutine of a pool.
type Worker[T any] struct {
	ticket Ticket
	atSite site.Task
	task   T
	result governor.Result
	met    int // the pool's tasks in flight as it started
	busy   bool
}

// NewPool returns a pool that runs at most limit tasks at once, and may borrow
// the slot of the task that ctx came from.
func NewPool[T any](ctx context.Context, g *Gate, limit int, work Work[T]) *Pool[T] {
	p := &Pool[T]{gate: g, work: work, max: limit}
	p.claim.lender, p.claim.grant = g.lenderIn(ctx), p.start
	return p
}

// Update calls change under the lock, and starts whatever that made ready.
func (p *Pool[T]) Update(change func()) {
	p.lock()
	defer p.gate.mu.Unlock()
	change()
	p.refresh(p.gate.now())
}

// Stop starts no further task. It must be called under the lock.
func (p *Pool[T]) Stop() {
	for timer := range p.delayed {
		timer.Stop()
	}
	p.stopped, p.delayed = true, nil
}

// Later calls change under the lock after a delay, unless the pool is stopped
// first. Until then the pool is not idle. It must be called under the lock.
func (p *Pool[T]) Later(delay time.Duration, change func()) {
	if p.stopped {
		return
	}
	if p.delayed == nil {
		p.delayed = make(map[*time.Timer]struct{})
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		p.Update(func() {
			if !p.stopped {
				delete(p.delayed, timer)
				change()
			}
		})
	})
	p.delayed[timer] = struct{}{}
}

// Help starts the work, and does tasks on the caller's goroutine for as long as
// slots come without waiting.
func (p *Pool[T]) Help() {
	w := new(Worker[T])
	p.gate.mu.Lock()
	p.free = w
	p.refresh(p.gate.now())
	p.free = nil
	p.gate.mu.Unlock()
	p.run(w)
}

// Adopt gives a slot of a new gate to a task that is already running, calls
// change under the lock, and starts the rest of the work. The task's goroutine
// must call Resume when it ends.
func (p *Pool[T]) Adopt(task T, since time.Duration, change func()) *Worker[T] {
	w := &Worker[T]{task: task, busy: true}
	p.Update(func() {
		w.ticket = p.gate.issue(p.gate.gov.Start(since))
		p.running++
		change()
	})
	return w
}

// Resume ends an adopted task, and goes on as Help does.
func (p *Pool[T]) Resume(w *Worker[T], r governor.Result) {
	p.lock()
	p.finish(w, r, w)
	p.run(w)
}

// Wait returns once no task is ready, delayed or running. If ctx ends first, it
// stops the pool and waits for those that are running.
func (p *Pool[T]) Wait(ctx context.Context) {
	var idle chan struct{}
	p.Update(func() {
		if p.idle == nil {
			p.idle = make(chan struct{})
		}
		idle = p.idle
	})
	select {
	case <-idle:
	case <-ctx.Done():
		p.Update(p.Stop)
		<-idle
	}
}

func (p *Pool[T]) lock() {
	if p.gate.gov.Computing {
		Spin(&p.gate.mu)
	} else {
		p.gate.mu.Lock()
	}
}

func (p *Pool[T]) want() int {
	if p.stopped {
		return 0
	}
	return min(p.work.Ready(), p.max-p.running)
}

func (p *Pool[T]) refresh(now time.Duration) {
	p.gate.setWant(&p.claim, p.want())
	p.gate.dispatch(now)
	isBusy := p.running > 0 || p.claim.want > 0 || len(p.delayed) > 0
	if call := p.gate.call; call != nil {
		call.SetBusy(p.gate.wallClock(), isBusy, p.gate.gov.Typical())
	}
	if p.idle != nil && !isBusy {
		close(p.idle)
		p.idle = nil
	}
}

// start puts the next task in a granted slot.
func (p *Pool[T]) start(t Ticket) {
	w := p.free
	if w == nil {
		w = new(Worker[T])
	}
	w.ticket, w.task, w.busy = t, p.work.Take(), true
	if call := p.gate.call; call != nil {
		w.atSite = call.Start(p.gate.wallClock())
	}
	p.running++
	w.met = p.running
	if p.proven == 0 {
		p.proven = p.gate.gov.Limit()
	}
	p.gate.setWant(&p.claim, p.want())
	if p.free == nil {
		go p.run(w)
	}
	p.free = nil
}

func (p *Pool[T]) run(w *Worker[T]) {
	defer func() {
		if w.busy { // Run called runtime.Goexit, or is crashing the program
			p.gate.mu.Lock()
			p.finish(w, governor.Result{Outcome: governor.Cancelled}, nil)
		}
	}()
	for w.busy {
		w.result = p.work.Run(w.ticket, w.task)
		for !p.gate.mu.TryLock() {
			if !p.work.Extend(w.task, &w.result) {
				p.lock()
				break
			}
		}
		p.finish(w, w.result, w)
	}
}

// finish ends w's task, and offers the pool's next one to the worker that is free, if any. It is called
// with the lock held, and releases it.
func (p *Pool[T]) finish(w *Worker[T], r governor.Result, free *Worker[T]) {
	defer p.gate.mu.Unlock()
	now := p.gate.now()
	w.busy = false
	p.running--
	if p.began == 0 {
		p.began = now - w.ticket.slot.task.Age(now)
	}
	took := w.ticket.slot.task.Age(now)
	if call := p.gate.call; call != nil {
		call.End(p.gate.wallClock(), w.atSite, r, p.running+1)
	}
	probing := p.gate.end(w.ticket.slot, now, r)
	report := Report{Result: r, Took: took, Age: now - p.began, Probing: probing, Roomy: p.gate.gov.Roomy()}
	switch {
	case w.met <= p.proven:
	case r.Outcome == governor.Succeeded:
		p.proven = w.met
	default:
		report.Rise = w.met
	}
	p.work.Done(w.task, report)
	p.free = free
	p.refresh(now)
	p.free = nil
}
