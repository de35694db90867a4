package flyball_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestEachItemRunsOnce(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for _, n := range []int{0, 1, 2, 500} {
			calls := make([]int, n)
			must(t, run(patient(t), n, func(_ context.Context, i int) error {
				time.Sleep(time.Duration(i%7) * time.Millisecond)
				calls[i]++
				return nil
			}))
			if i := slices.IndexFunc(calls, func(c int) bool { return c != 1 }); i >= 0 {
				t.Errorf("item %d of %d ran %d times", i, n, calls[i])
			}
		}
	})
}

func TestCallbacksSeeCallersValues(t *testing.T) {
	type key struct{}
	eachRunner(t, func(t *testing.T, run runner) {
		var got any
		must(t, run(context.WithValue(patient(t), key{}, "v"), 1, func(ctx context.Context, _ int) error {
			got = ctx.Value(key{})
			return nil
		}, flyball.WithLimiter(flyball.NewLimiter())))
		if got != "v" {
			t.Errorf("the callback saw %v", got)
		}
	})
}

func TestMapKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := flyball.Map(patient(t), upTo(100), func(_ context.Context, i int) (int, error) {
			time.Sleep(time.Duration(100-i) * time.Millisecond)
			return i, nil
		}, fixed(16))
		if err != nil || !slices.Equal(got, upTo(100)) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestMapIsFullLengthAfterError(t *testing.T) {
	tenfold := func(_ context.Context, i int) (int, error) {
		if i == 3 {
			return -1, errBoom
		}
		return 10 * i, nil
	}
	for _, c := range []struct {
		opt  flyball.Option
		want []int
	}{
		{flyball.WithMax(1), []int{10, 20, 0, 0}},
		{flyball.ContinueOnError(), []int{10, 20, 0, 40}},
		{flyball.WithMax(-1), []int{0, 0, 0, 0}},
	} {
		got, err := flyball.Map(t.Context(), []int{1, 2, 3, 4}, tenfold, c.opt)
		if err == nil || !slices.Equal(got, c.want) {
			t.Errorf("got %v, %v; want %v and an error", got, err, c.want)
		}
	}
}

func TestItemErrorNamesTheItem(t *testing.T) {
	for _, run := range []runner{viaForEach, viaMap} {
		err := run(t.Context(), 10, func(_ context.Context, i int) error {
			if i == 7 {
				return errBoom
			}
			return nil
		})
		pointer, _ := errors.AsType[*flyball.ItemError](err)
		value, _ := errors.AsType[flyball.ItemError](err)
		want := flyball.ItemError{Index: 7, Err: errBoom}
		if pointer == nil || *pointer != want || value != want || err.Error() != "item 7: boom" {
			t.Errorf("got %v: %#v as a pointer and %#v as a value", err, pointer, value)
		}
	}
}

func TestMillionItemsCostOnlyThoseInFlight(t *testing.T) {
	const n = 1_000_000
	footprint := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc + m.StackInuse)
	}
	goroutines, bytes := runtime.NumGoroutine(), footprint()
	var calls atomic.Int64
	must(t, flyball.ForEach(t.Context(), make([]struct{}, n), func(context.Context, struct{}) error {
		if calls.Add(1)%(n/4) == n/8 {
			if g, b := runtime.NumGoroutine()-goroutines, footprint()-bytes; g > 1000 || b > 4*n {
				t.Errorf("the loop holds %d goroutines and %d bytes", g, b)
			}
		}
		return nil
	}, flyball.WithMax(16)))
	if calls.Load() != n {
		t.Errorf("%d items ran", calls.Load())
	}
}
