package flyball_test

import (
	"bytes"
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/sensor"
)

// leaving returns a memory limit that leaves about room bytes.
func leaving(t *testing.T, room int64) flyball.Option {
	debug.FreeOSMemory()
	m, _ := sensor.ReadMemory(0)
	if m.Room < room {
		t.Skipf("the process has room for only %d bytes", m.Room)
	}
	return flyball.WithMemoryLimit(m.Used + room)
}

// WithMin keeps the memory guard out of these tests.

func TestSizedItemsShareTheRoom(t *testing.T) {
	eachItemRunner(t, func(t *testing.T, run runner) {
		// Half of the room is for garbage, so three of the large items fit.
		megabytes := slices.Concat(slices.Repeat([]int{0}, 100), slices.Repeat([]int{60}, 20), []int{9000, 60, 60})
		var all, held gauge
		var filled atomic.Bool
		must(t, run(patient(t), len(megabytes), func(_ context.Context, i int) error {
			if now := held.add(megabytes[i]); now > max(180, megabytes[i]) {
				t.Errorf("item %d took the total to %d MB", i, now)
			} else if now == 180 {
				filled.Store(true)
			}
			defer held.add(-megabytes[i])
			all.hold(10 * time.Millisecond)
			return nil
		}, flyball.WithSize(func(i int) int64 { return int64(megabytes[i]) << 20 }), leaving(t, 420<<20), flyball.WithMin(20), fixed(20)))
		if all.peak != 20 || all.calls != len(megabytes) || !filled.Load() {
			t.Errorf("%d calls, %d at once; three large ones together: %t", all.calls, all.peak, filled.Load())
		}
	})
}

func TestSizedBatchesAreCutToFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sizes, err := collect(patient(t), flyball.Batch(count(10), length, flyball.WithGrain(10),
			flyball.WithSize(func(int) int64 { return 60 << 20 }), leaving(t, 420<<20)))
		if err != nil || !slices.Equal(sizes, []int{3, 3, 3, 1}) {
			t.Errorf("got %v, %v", sizes, err)
		}
	})
}

func TestResultsBehindSlowItemKeepWithinMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, size, fit = 40, 4 << 20, 24
		var made gauge
		for result, err := range flyball.Stream(count(n), func(_ context.Context, i int) ([]byte, error) {
			if time.Sleep(10 * time.Millisecond); i == 0 {
				time.Sleep(time.Minute)
			}
			defer runtime.GC() // so that the reading does not depend on when the collector ran
			made.add(1)
			return bytes.Repeat([]byte{1}, size), nil
		}, leaving(t, fit*size), flyball.WithMin(2), fixed(2)).All(patient(t)) {
			if must(t, err); len(result) == size {
				made.add(-1)
			}
		}
		if made.calls != n || made.peak > fit/2 {
			t.Errorf("%d calls, whose results were held %d at once", made.calls, made.peak)
		}
	})
}

func TestReduceKeepsFewPartsBehindStuckOne(t *testing.T) {
	for name, c := range map[string]struct {
		opts []flyball.Option
		most int
	}{
		"chosen chunks": {most: 12},
		"fixed chunks":  {[]flyball.Option{flyball.WithGrain(1)}, 64},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var parts gauge
				start := time.Now()
				got, err := flyball.Reduce(patient(t), 2000, func(ctx context.Context, lo, hi int) ([]int, error) {
					if time.Sleep(time.Duration(hi-lo) * time.Millisecond); lo == 0 {
						time.Sleep(time.Minute)
						return nil, errBoom
					}
					parts.add(1)
					return indexes(ctx, lo, hi)
				}, func(a, b []int) []int {
					parts.add(-1)
					return concat(a, b)
				}, append(c.opts, fixed(4), flyball.ContinueOnError())...)
				wantItemError(t, err, 0)
				if took := time.Since(start); !slices.Equal(got, upTo(2000)[1:]) || parts.peak > c.most || took > 61*time.Second {
					t.Errorf("%d parts were kept at once, and %d indexes merged in %v", parts.peak, len(got), took)
				}
			})
		})
	}
}
