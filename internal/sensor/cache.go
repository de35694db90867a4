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
		c.keep(read())
	}
	return c.value, c.ok
}

func (c *cache[T]) keep(v T, ok bool) {
	if ok {
		c.value, c.ok = v, true
	}
}

// grace is how long past its time a slowCache gives a reading while it takes the next. Longer acts on staler news.
const grace = 400 * time.Millisecond

// A slowCache is for readings that take many system calls. While it is in use it takes them in the
// background, since limiters read under their locks, and a goroutine may lose its core at every call.
type slowCache[T any] struct {
	cache[T]
	read func() (T, bool)
}

func newSlowCache[T any](ttl time.Duration, read func() (T, bool)) *slowCache[T] {
	return &slowCache[T]{cache[T]{ttl: ttl + grace}, read}
}

func (c *slowCache[T]) get(now time.Duration) (T, bool) {
	v, ok := c.cache.get(now, c.read)
	c.mu.Lock()
	defer c.mu.Unlock()
	if now-c.triedAt >= c.ttl-grace {
		c.triedAt = now
		go c.renew()
	}
	return v, ok
}

func (c *slowCache[T]) renew() {
	v, ok := c.read()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(v, ok)
}

// wallClock asks the OS for the time, because time.Now is fake in a synctest
// bubble, and the caches are shared by every bubble and the world outside.
func wallClock() time.Duration {
	var tv syscall.Timeval
	_ = syscall.Gettimeofday(&tv) // fails only on js, which has nothing to cache
	return time.Duration(tv.Sec)*time.Second + time.Duration(tv.Usec)*time.Microsecond
}
