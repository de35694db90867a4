package flyball_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

// eachClock runs test in a bubble and outside one, where loops start differently.
func eachClock(t *testing.T, test func(*testing.T)) {
	t.Run("fake", func(t *testing.T) { synctest.Test(t, test) })
	t.Run("real", test)
}

func indexes(_ context.Context, lo, hi int) ([]int, error) {
	var s []int
	for i := lo; i < hi; i++ {
		s = append(s, i)
	}
	return s, nil
}

func concat(a, b []int) []int { return append(a, b...) }

func TestRangeCoversEachIndexOnce(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		for _, n := range []int{0, 1, 2, 33, 100_000} {
			runs := make([]int, n)
			must(t, flyball.Range(t.Context(), n, func(_ context.Context, lo, hi int) error {
				if lo >= hi {
					t.Errorf("called for %d to %d", lo, hi)
				}
				for i := lo; i < hi; i++ {
					runs[i]++
				}
				return nil
			}))
			wantOnce(t, runs)
		}
	})
}

func wantOnce(t *testing.T, runs []int) {
	t.Helper()
	if i := slices.IndexFunc(runs, func(n int) bool { return n != 1 }); i >= 0 {
		t.Fatalf("item %d of %d ran %d times", i, len(runs), runs[i])
	}
}

func TestReduceMergesInOrder(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		for _, n := range []int{0, 1, 2, 3000} {
			got, err := flyball.Reduce(t.Context(), n, func(ctx context.Context, lo, hi int) ([]int, error) {
				time.Sleep(time.Duration(lo%7) * 20 * time.Microsecond)
				return indexes(ctx, lo, hi)
			}, concat)
			if err != nil || !slices.Equal(got, upTo(n)) {
				t.Errorf("n = %d: got %v, %v", n, got, err)
			}
		}
	})
}

func TestReduceAfterError(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		part := func(ctx context.Context, lo, hi int) ([]int, error) {
			if lo == 2 {
				return []int{-1}, errBoom
			}
			return indexes(ctx, lo, hi)
		}
		got, err := flyball.Reduce(t.Context(), 7, part, concat, flyball.WithGrain(2))
		if wantItemError(t, err, 2); got != nil {
			t.Errorf("got %v, want the zero value", got)
		}
		got, err = flyball.Reduce(t.Context(), 7, part, concat, flyball.WithGrain(2), flyball.ContinueOnError())
		if wantItemError(t, err, 2); !slices.Equal(got, []int{0, 1, 4, 5, 6}) {
			t.Errorf("got %v, want the other parts", got)
		}
	})
}

func wantItemError(t *testing.T, err error, index int) {
	t.Helper()
	if e, ok := errors.AsType[*flyball.ItemError](err); !ok || e.Index != index || !errors.Is(err, errBoom) {
		t.Fatalf("got %v, want item %d: %v", err, index, errBoom)
	}
}

func TestReduceRetriesRefusedPart(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		var calls atomic.Int64
		got, err := flyball.Reduce(t.Context(), 500, func(ctx context.Context, lo, hi int) ([]int, error) {
			if calls.Add(1) == 2 {
				return nil, flyball.Overloaded(errBusy)
			}
			return indexes(ctx, lo, hi)
		}, concat)
		if err != nil || !slices.Equal(got, upTo(500)) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestPanicInMergeReachesCaller(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		wantExplosion(t, panicOf(func() {
			_, _ = flyball.Reduce(t.Context(), 100, indexes, func(_, _ []int) []int { explode(); return nil })
		}))
	})
}

func TestGrainMakesFloatSumsReproducible(t *testing.T) {
	eachClock(t, func(t *testing.T) {
		rng, values := rand.New(rand.NewPCG(1, 1)), make([]float64, 10_050)
		for i := range values {
			values[i] = math.Ldexp(rng.NormFloat64(), rng.IntN(40))
		}
		sum := func(values []float64) (total float64) {
			for _, v := range values {
				total += v
			}
			return total
		}
		var want float64
		for part := range slices.Chunk(values, 100) {
			want += sum(part)
		}
		for _, workers := range []flyball.Option{flyball.WithMax(1), flyball.WithMax(99), fixed(7)} {
			got, err := flyball.Reduce(t.Context(), len(values), func(_ context.Context, lo, hi int) (float64, error) {
				time.Sleep(rand.N(20 * time.Microsecond))
				return sum(values[lo:hi]), nil
			}, func(a, b float64) float64 { return a + b }, flyball.WithGrain(100), workers)
			if err != nil || got != want {
				t.Errorf("got %v, %v, want %v", got, err, want)
			}
		}
	})
}

func TestRangeReachesMaxInt(t *testing.T) {
	got, err := flyball.Reduce(t.Context(), math.MaxInt, func(_ context.Context, lo, hi int) (int, error) {
		return hi - lo, nil
	}, func(a, b int) int { return a + b }, flyball.WithGrain(math.MaxInt/2+1))
	if err != nil || got != math.MaxInt {
		t.Errorf("covered %d, %v", got, err)
	}
}

func TestRangeNamesBadArguments(t *testing.T) {
	nothing := func(context.Context, int, int) error { return nil }
	wantMention(t, flyball.Range(t.Context(), -1, nothing), "Range", "negative")
	wantMention(t, flyball.Range(t.Context(), 1, nil), "Range", "fn")
	for name, opt := range map[string]flyball.Option{
		"WithGrain": flyball.WithGrain(0), "WithBuffer": flyball.WithBuffer(1), "Unordered": flyball.Unordered(),
	} {
		wantMention(t, flyball.Range(t.Context(), 1, nothing, opt), "Range", name)
	}
	_, err := flyball.Reduce(t.Context(), 1, indexes, nil)
	wantMention(t, err, "Reduce", "merge")
	_, err = flyball.Reduce(t.Context(), 1, nil, concat)
	wantMention(t, err, "Reduce", "part")
}
