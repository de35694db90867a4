package shed

import (
	"cmp"
	"slices"
	"testing"
	"time"
)

// Fake time has no scheduler, so these calls are told how long they waited for a core.
func TestWaitForACoreIsEvidence(t *testing.T) {
	type wait struct {
		started, ended time.Duration
		running        int
	}
	flow := func(waited func(started time.Duration) time.Duration) (all []wait) {
		for now := ms; now < sec; now += 10 * ms {
			all = append(all, wait{now, now + waited(now), len(all) + 1})
		}
		return all
	}
	bursts := func(sizes ...int) (all []wait) {
		var now time.Duration
		for _, n := range sizes {
			for i := range n {
				all = append(all, wait{now, now + time.Duration(i)*10*ms, i + 1})
			}
			now += time.Duration(n) * 10 * ms
		}
		return all
	}
	for name, c := range map[string]struct {
		waits []wait
		want  bool
	}{
		"steady":         {flow(func(time.Duration) time.Duration { return 30 * ms }), false},
		"rising":         {flow(func(started time.Duration) time.Duration { return 10*ms + started/2 }), true},
		"a hiccup":       {flow(func(started time.Duration) time.Duration { return max(400*ms-started, 0) }), false},
		"even bursts":    {bursts(30, 30, 30, 30), false},
		"growing bursts": {bursts(3, 9, 27), true},
	} {
		slices.SortFunc(c.waits, func(a, b wait) int { return cmp.Compare(a.ended, b.ended) })
		var q runQueue
		got := slices.ContainsFunc(c.waits, func(w wait) bool {
			return w.ended-w.started >= minStarved && q.see(&call{started: w.started, metAll: w.running}, w.ended)
		})
		if got != c.want {
			t.Errorf("%s: overload is %v", name, got)
		}
	}
}
