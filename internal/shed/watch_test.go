package shed

import (
	"testing"
	"time"
)

// Fake time has no scheduler, so these calls are told how long they waited for a core.
func TestWaitForACoreIsEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		waited func(started time.Duration) time.Duration
		want   bool
	}{
		"none":   {func(time.Duration) time.Duration { return time.Microsecond }, false},
		"steady": {func(time.Duration) time.Duration { return 30 * ms }, false},
		"rising": {func(started time.Duration) time.Duration { return 10*ms + started/2 }, true},
		"a hiccup": {func(started time.Duration) time.Duration {
			if started > 200*ms && started < 400*ms {
				return 400*ms - started
			}
			return time.Microsecond
		}, false},
	} {
		r, fired := new(route), false
		var calls []*call
		for now := ms; now < sec && !fired; now += 10 * ms {
			for _, earlier := range calls {
				if waited := c.waited(earlier.started); earlier.started+waited <= now {
					earlier.yielded.Store(int64(waited))
				}
			}
			calls = append(calls, &call{route: r, started: now, met: len(calls) + 1})
			fired = r.watch.started(calls[len(calls)-1], len(calls))
		}
		if fired != c.want {
			t.Errorf("%s: overload is %v", name, fired)
		}
	}
}
