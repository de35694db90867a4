package flyball

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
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

// attempts is the history of an item's refusals.
type attempts struct {
	refusals int
	err      error // the latest
}

// retry counts a refusal and returns the delay before the next attempt. If
// there is to be none it returns the item's error, without its mark.
func (a *attempts) retry(retries int, r gate.Report) (time.Duration, error) {
	a.refusals++
	excused := r.Probing && retries > 0 && a.refusals-retries <= maxExcuses
	if a.refusals > retries && !excused {
		if retries == 0 {
			return 0, &gate.Mark{Err: a.err}
		}
		return 0, &gate.Mark{Err: fmt.Errorf("refused %d times: %w", a.refusals, a.err)}
	}
	backoff := min(firstBackoff<<min(a.refusals-1, 16), maxBackoff)
	return r.RetryAfter + backoff/2 + rand.N(backoff/2), nil
}
