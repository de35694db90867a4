package gate

import (
	"sync"
	"sync/atomic"
)

// spins is how often a lock is tried before its caller parks, at about a
// nanosecond a try. Fewer parks workers for nothing; more burns CPU while the
// holder is descheduled.
const spins = 3000 / slowdown

// A lock is a mutex that wakes all its waiters at once.
//
// The gate is held for a fraction of a microsecond, but the collector may stop
// its holder, and then every worker parks. sync.Mutex would wake them one at a
// time, each behind the whole run queue. That convoy never clears, and halves
// the throughput of hundreds of short tasks.
type lock struct {
	mu    sync.Mutex                     // only ever tried
	freed atomic.Pointer[sync.WaitGroup] // done when mu is; nil unless a caller is parked
}

func (l *lock) Lock() {
	if !l.mu.TryLock() {
		l.wait()
	}
}

// spin takes the lock, unless its holder seems to have been stopped.
func (l *lock) spin(tries int) bool {
	for range tries {
		if l.mu.TryLock() {
			return true
		}
	}
	return false
}

func (l *lock) wait() {
	for !l.spin(spins) {
		freed := l.freed.Load()
		if freed == nil {
			freed = new(sync.WaitGroup)
			if freed.Add(1); !l.freed.CompareAndSwap(nil, freed) {
				continue
			}
		}
		if l.mu.TryLock() { // its holder may have left before freed was there to see
			return
		}
		freed.Wait()
	}
}

func (l *lock) Unlock() {
	l.mu.Unlock()
	if l.freed.Load() != nil {
		if freed := l.freed.Swap(nil); freed != nil {
			freed.Done()
		}
	}
}
