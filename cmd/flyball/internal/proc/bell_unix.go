//go:build unix

package proc

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// wakeCost is the pause after a SIGCHLD for each waiter that it woke. Less notices
// exits sooner among many jobs, and spends more on asking after the rest.
const wakeCost = 20 * time.Microsecond

// children wakes its waiters whenever any child changes state.
var children bell

type bell struct {
	listen  sync.Once
	mu      sync.Mutex
	rung    chan struct{}
	waiters int
}

func (b *bell) until(done func() bool) {
	b.listen.Do(func() {
		b.rung = make(chan struct{})
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGCHLD)
		go b.ring(signals)
	})
	for {
		b.mu.Lock()
		rung := b.rung
		b.waiters++
		b.mu.Unlock()
		if done() {
			return
		}
		<-rung
	}
}

func (b *bell) ring(signals <-chan os.Signal) {
	for range signals {
		b.mu.Lock()
		close(b.rung)
		pause := time.Duration(b.waiters) * wakeCost
		b.rung, b.waiters = make(chan struct{}), 0
		b.mu.Unlock()
		if pause >= time.Millisecond { // timers are no finer
			time.Sleep(pause)
		}
	}
}
