package gate

import (
	"math/rand/v2"
	"time"
)

const (
	// Backoff doubles from firstBackoff to maxBackoff, so that the default
	// retries outlast an outage of three to six seconds. Longer waits outlast
	// more, and leave a job's last items late.
	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 2 * time.Second

	// maxExcuses bounds the extra retries of an item whose last attempt was
	// refused because the law was trying a higher limit.
	maxExcuses = 10
)

// Backoff returns the delay after an item's latest refusal, or false if it has
// had its retries.
func (r Report) Backoff(refusals, retries int) (time.Duration, bool) {
	excused := r.Probing && retries > 0 && refusals-retries <= maxExcuses
	if refusals > retries && !excused {
		return 0, false
	}
	backoff := min(firstBackoff<<min(refusals-1, 16), maxBackoff)
	return r.RetryAfter + backoff/2 + rand.N(backoff/2), true
}
