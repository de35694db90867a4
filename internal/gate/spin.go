package gate

import (
	"runtime"
	"sync"
)

// spins is how often Spin tries before it sleeps, which takes some tens of microseconds. More
// wastes more of a core when the holder has lost its own.
const spins = 200

// Spin locks mu for a goroutine whose work is brief. If that slept, its thread would too, and waking a
// thread takes longer than the lock is held.
func Spin(mu *sync.Mutex) {
	for range spins {
		if mu.TryLock() {
			return
		}
		runtime.Gosched()
	}
	mu.Lock()
}
