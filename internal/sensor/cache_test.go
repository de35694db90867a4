package sensor

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCache(t *testing.T) {
	c := cache[int]{ttl: 10}
	for _, step := range []struct {
		name   string
		now    time.Duration
		source int // 0 fails
		want   int
	}{
		{"first reading fails", 0, 0, 0},
		{"a failure is not retried early", 9, 1, 0},
		{"due", 10, 2, 2},
		{"fresh", 19, 3, 2},
		{"a failure keeps the last value", 20, 0, 2},
		{"clock set back", 5, 4, 4},
	} {
		got, ok := c.get(step.now, func() (int, bool) { return step.source, step.source != 0 })
		if got != step.want || ok != (step.want != 0) {
			t.Errorf("%s: got %d, %v, want %d", step.name, got, ok, step.want)
		}
	}
}

func TestSlowCacheRenewsInTheBackgroundOnlyWhileInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		readings := 0
		c := newSlowCache(time.Second, func() (int, bool) { readings++; return readings, true })
		for _, step := range []struct {
			name string
			now  time.Duration
			want int
		}{
			{"first", 0, 1},
			{"due, so the next is begun", time.Second, 1},
			{"renewed", time.Second, 2},
			{"too old to give", 2*time.Second + grace, 3},
		} {
			if got, _ := c.get(step.now); got != step.want {
				t.Errorf("%s: got %d, want %d", step.name, got, step.want)
			}
			synctest.Wait()
		}
	})
}

func TestWallClockIgnoresBubbles(t *testing.T) {
	outside := time.Duration(time.Now().UnixNano())
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(1000 * time.Hour)
		if off := (wallClock() - outside).Abs(); off > 24*time.Hour {
			t.Errorf("the clock in a bubble is off by %v", off)
		}
	})
}
