package gate

import "time"

var (
	epoch     = time.Now()
	unixEpoch = time.Duration(epoch.UnixNano())
)

// Now is the time since the program began. It reads one clock where time.Now reads two.
func Now() time.Duration { return time.Since(epoch) }

// Fake reports whether now was read in a testing/synctest bubble, whose clock
// starts in the year 2000.
func Fake(now time.Duration) bool { return now < 0 }

// A clock is a gate's time. It runs on without a jump when a long-lived limiter
// is used in one bubble after another.
type clock struct {
	last, skew time.Duration
	fake       bool
}

func (c *clock) now() time.Duration {
	now := Now()
	if fake := Fake(now); fake != c.fake || now+c.skew < c.last {
		c.fake, c.skew = fake, c.last-now
	}
	c.last = now + c.skew
	return c.last
}

// wallClock is the latest reading, as the time since the Unix epoch.
func (c *clock) wallClock() time.Duration { return unixEpoch + c.last }
