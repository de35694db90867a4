package flyball

import (
	"fmt"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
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
	if delay, ok := r.Backoff(a.refusals, retries); ok {
		return delay, nil
	}
	if retries == 0 {
		return 0, &gate.Mark{Err: a.err}
	}
	return 0, &gate.Mark{Err: fmt.Errorf("refused %d times: %w", a.refusals, a.err)}
}
