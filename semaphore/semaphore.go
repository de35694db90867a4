// Package semaphore provides a counting semaphore whose limit can change while
// it is in use. For one that finds its own limit, see flyball.Limiter.
//
// Lowering the limit interrupts nothing: admissions wait until enough slots
// have been released. Waiters are served first come, first served, and use no
// CPU. A waiter whose context ends takes no slot.
//
// A Semaphore has no goroutine or timer, and works in a testing/synctest bubble.
package semaphore

import (
	"context"
	"fmt"
	"sync"

	"github.com/flyball-go/flyball/internal/fifo"
)

// A Semaphore hands out up to a limit of slots. It is safe for concurrent use
// and must not be copied. The zero value has a limit of 0.
type Semaphore struct {
	mu    sync.Mutex
	limit int
	held  int // may pass limit after that is lowered
	// Whenever mu is free, either nobody waits or no slot is free. So a
	// newcomer that finds a slot overtakes nobody.
	waiters fifo.Queue[chan struct{}]
}

// New returns a Semaphore with n slots. With 0 it admits nothing until
// [Semaphore.SetLimit] is called. New panics if n is negative.
func New(n int) *Semaphore {
	checkLimit("New", n)
	return &Semaphore{limit: n}
}

// Acquire takes a slot, waiting its turn if none is free. If ctx has ended,
// before the call or during the wait, it returns ctx.Err() and takes nothing.
// It allocates only when it has to wait.
func (s *Semaphore) Acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	if s.free() {
		s.held++
		s.mu.Unlock()
		return nil
	}
	granted := make(chan struct{})
	node := &fifo.Node[chan struct{}]{Value: granted}
	s.waiters.Push(node)
	s.mu.Unlock()

	select {
	case <-granted:
	case <-ctx.Done():
	}
	// When both have happened the context wins, whichever select chose.
	err := ctx.Err()
	if err != nil {
		s.abandon(node)
	}
	return err
}

// TryAcquire takes a slot if it can without waiting, and reports whether it
// did. It never overtakes a waiter.
func (s *Semaphore) TryAcquire() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := s.free()
	if free {
		s.held++
	}
	return free
}

// Release gives back a slot. It panics if none is held.
func (s *Semaphore) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release()
}

// SetLimit changes the number of slots. Raising it admits waiters at once;
// lowering it takes nothing from those who hold a slot. It panics if n is negative.
func (s *Semaphore) SetLimit(n int) {
	checkLimit("SetLimit", n)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = n
	s.admit()
}

// Limit returns the number of slots.
func (s *Semaphore) Limit() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit
}

// abandon ends a cancelled wait, passing on the slot if one came meanwhile.
func (s *Semaphore) abandon(node *fifo.Node[chan struct{}]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if node.Queued() {
		s.waiters.Remove(node)
	} else {
		s.release()
	}
}

// free, release and admit need s.mu held.

func (s *Semaphore) free() bool { return s.held < s.limit }

func (s *Semaphore) release() {
	if s.held == 0 {
		panic("semaphore: released more than was acquired")
	}
	s.held--
	s.admit()
}

func (s *Semaphore) admit() {
	for s.waiters.Len() > 0 && s.free() {
		s.held++
		first := s.waiters.First()
		s.waiters.Remove(first)
		close(first.Value)
	}
}

func checkLimit(caller string, n int) {
	if n < 0 {
		panic(fmt.Sprintf("semaphore: %s(%d): the limit must not be negative", caller, n))
	}
}
