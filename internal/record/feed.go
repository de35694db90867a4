package record

import "sync"

// backlog is how many values wait for a slow taker before more are dropped: many
// seconds of a limiter's decisions. More rides out longer stalls, in more memory.
const backlog = 4096

// A Feed passes values to Take in order, and never makes the giver wait. It has a
// goroutine only while there is something to pass.
type Feed[T any] struct {
	Take func(values []T, dropped int) // those dropped came after values

	mu      sync.Mutex
	queue   []T
	dropped int
	busy    bool
	idle    chan struct{} // made by a waiter
}

// Give queues v.
func (f *Feed[T]) Give(v T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) == backlog {
		f.dropped++
		return
	}
	f.queue = append(f.queue, v)
	if !f.busy {
		f.busy = true
		go f.drain()
	}
}

func (f *Feed[T]) drain() {
	f.mu.Lock()
	for len(f.queue) > 0 {
		values, dropped := f.queue, f.dropped
		f.queue, f.dropped = nil, 0
		f.mu.Unlock()
		f.Take(values, dropped)
		f.mu.Lock()
	}
	f.busy = false
	if f.idle != nil {
		close(f.idle)
		f.idle = nil
	}
	f.mu.Unlock()
}

// Busy reports whether any value has yet to be taken.
func (f *Feed[T]) Busy() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.busy
}

// Wait returns once every value has been taken.
func (f *Feed[T]) Wait() {
	f.mu.Lock()
	if f.busy && f.idle == nil {
		f.idle = make(chan struct{})
	}
	idle := f.idle
	f.mu.Unlock()
	if idle != nil {
		<-idle
	}
}
