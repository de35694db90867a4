package gate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"
)

const (
	// DefaultRetries is how often a refused item is tried again, after waits that
	// double from firstBackoff to maxBackoff. That outlasts an outage of three to
	// six seconds. More of any outlasts more, and leaves a job's last items late.
	DefaultRetries = 10
	firstBackoff   = 10 * time.Millisecond
	maxBackoff     = 2 * time.Second

	// maxExcuses bounds the extra retries of an item whose last attempt was
	// refused because the law was trying a higher limit.
	maxExcuses = 10
)

// Backoff returns the wait after an item's nth attempt, with jitter. It doubles from
// first to longest, for which zeros select the defaults.
func Backoff(n int, first, longest time.Duration) time.Duration {
	first, longest = cmp.Or(max(first, 0), firstBackoff), cmp.Or(max(longest, 0), maxBackoff)
	half := time.Duration(min(float64(first)*math.Exp2(float64(n-1)), float64(longest)) / 2)
	return half + rand.N(max(half, 1))
}

// Retry returns the delay after an item's latest refusal, or false if it has had
// its retries.
func (r Report) Retry(refusals, retries int) (time.Duration, bool) {
	excused := r.Probing && retries > 0 && refusals-retries <= maxExcuses
	if refusals > retries && !excused {
		return 0, false
	}
	return r.RetryAfter + Backoff(refusals, 0, 0), true
}
