package sensor

import (
	"runtime"
	"sync"
	"time"
)

// A collection that was asked for is followed by a rest of restPerCollection times its length, and
// at least shortestRest. Less of either finds freed memory sooner, for more of the process's CPU.
const (
	restPerCollection = 10
	shortestRest      = 10 * time.Millisecond
)

var collector struct {
	sync.Mutex
	cycles  int64 // at the latest request
	running bool
	restEnd time.Duration
}

// Collect starts a garbage collection in the background, if there has been none since
// the last call. Tasks that are held back allocate nothing, so without one the
// runtime might never find that their memory is free.
func Collect() {
	c := &collector
	c.Lock()
	defer c.Unlock()
	before, began := c.cycles, wallClock()
	c.cycles = readRuntime().cycles
	if c.cycles != before || c.running || began < c.restEnd {
		return
	}
	c.running = true
	go func() {
		runtime.GC()
		now := wallClock()
		c.Lock()
		defer c.Unlock()
		c.running, c.restEnd = false, now+max(restPerCollection*(now-began), shortestRest)
	}()
}
