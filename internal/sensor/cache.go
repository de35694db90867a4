package sensor

import (
	"sync"
	"syscall"
	"time"
)

// A cache holds a slow reading for ttl.
type cache[T any] struct {
	ttl time.Duration

	mu      sync.Mutex
	tried   bool
	triedAt time.Duration
	value   T
	ok      bool
}

// get returns the latest good reading, calling read if one is due. A failure
// keeps the one before: a process that has run out of file descriptors has
// not lost its limits.
func (c *cache[T]) get(now time.Duration, read func() (T, bool)) (T, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Abs, because the clock may have been set back.
	if !c.tried || (now-c.triedAt).Abs() >= c.ttl {
		c.tried, c.triedAt = true, now
		if v, ok := read(); ok {
			c.value, c.ok = v, true
		}
	}
	return c.value, c.ok
}

// wallClock asks the OS for the time, because time.Now is fake in a synctest
// bubble, and the caches are shared by every bubble and the world outside.
func wallClock() time.Duration {
	var tv syscall.Timeval
	_ = syscall.Gettimeofday(&tv) // fails only on js, which has nothing to cache
	return time.Duration(tv.Sec)*time.Second + time.Duration(tv.Usec)*time.Microsecond
}
