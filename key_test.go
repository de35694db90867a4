package flyball_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func viaStream(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error {
	_, err := collect(ctx, flyball.Stream(count(n), func(ctx context.Context, i int) (int, error) { return i, fn(ctx, i) }, opts...))
	return err
}

func viaUnordered(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error {
	return viaStream(ctx, n, fn, append(opts, flyball.Unordered())...)
}

// eachItemRunner is eachRunner for the calls that know their items.
func eachItemRunner(t *testing.T, test func(*testing.T, runner)) {
	for name, run := range map[string]runner{"ForEach": viaForEach, "Map": viaMap, "Stream": viaStream, "Unordered": viaUnordered} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, run) })
		})
	}
}

func modulo(n int) flyball.Option { return flyball.WithKey(func(i int) int { return i % n }) }

func TestKeysKeepOrderThroughRetriesAndErrors(t *testing.T) {
	eachItemRunner(t, func(t *testing.T, run runner) {
		const n, keys = 500, 10
		var g gauge
		var ended [keys]int
		refused := make([]bool, n)
		err := run(patient(t), n, func(_ context.Context, i int) error {
			if ended[i%keys] != i/keys {
				t.Errorf("item %d started after %d of its key had ended", i, ended[i%keys])
			}
			if g.hold(time.Duration(1+i%7) * time.Millisecond); i%37 == 0 && !refused[i] {
				refused[i] = true
				return flyball.Overloaded(errBusy)
			}
			if ended[i%keys]++; i == 99 {
				return errBoom
			}
			return nil
		}, modulo(keys), fixed(50), flyball.ContinueOnError())
		if wantItemError(t, err, 99); g.peak != keys || slices.Min(ended[:]) != n/keys {
			t.Errorf("%d ran at once, and %v ended", g.peak, ended)
		}
	})
}

func TestStuckKeyHoldsUpOnlyItself(t *testing.T) {
	for name, run := range map[string]runner{"ForEach": viaForEach, "Unordered": viaUnordered} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var others atomic.Int64
				must(t, run(patient(t), 4000, func(_ context.Context, i int) error {
					if time.Sleep(time.Millisecond); i%8 != 0 {
						others.Add(1)
					} else if i == 0 {
						if time.Sleep(600 * time.Millisecond); others.Load() != 3500 {
							t.Errorf("%d items of other keys ended", others.Load())
						}
					}
					return nil
				}, modulo(8)))
			})
		})
	}
}

func TestStuckKeyFillsOnlyTheBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for most, opts := range map[int64][]flyball.Option{1100: nil, 5000: {flyball.WithBuffer(5000)}, 9: {flyball.WithBuffer(9)}} {
			var read atomic.Int64
			for _, err := range flyball.Stream(endless(&read), taking(time.Second), append(opts, modulo(1))...).All(patient(t)) {
				must(t, err)
				if n := read.Load(); n > most || n < most*9/10 {
					t.Errorf("read %d items, want about %d", n, most)
				}
				break
			}
		}
	})
}

func TestErrorEndsItsKey(t *testing.T) {
	eachItemRunner(t, func(t *testing.T, run runner) {
		wantItemError(t, run(patient(t), 100, func(_ context.Context, i int) error {
			if time.Sleep(time.Millisecond); i == 22 {
				return errBoom
			} else if i > 22 && i%4 == 2 {
				t.Errorf("item %d ran", i)
			}
			return nil
		}, modulo(4)), 22)
	})
}

func TestKeysAndSizesAreChecked(t *testing.T) {
	ofStrings := func(s string) int64 { return int64(len(s)) }
	eachItemRunner(t, func(t *testing.T, run runner) {
		try := func(opts ...flyball.Option) error { return run(t.Context(), 1, new(gauge).work, opts...) }
		wantMention(t, try(flyball.WithKey(ofStrings)), "WithKey is for items of type string, and these are int")
		wantMention(t, try(flyball.WithSize(ofStrings)), "WithSize is for items of type string, and these are int")
		wantMention(t, try(flyball.WithKey[int, int](nil)), "WithKey")
		wantMention(t, try(flyball.WithSize[int](nil)), "WithSize")
		wantMention(t, try(modulo(2), flyball.WithGrain(5)), "WithKey", "WithGrain")
		wantExplosion(t, panicOf(func() { _ = try(flyball.WithKey(func(int) int { explode(); return 0 })) }))
	})
	_, err := collect(t.Context(), flyball.Batch(count(1), length, modulo(2)))
	wantMention(t, err, "WithKey")
	wantMention(t, flyball.Range(t.Context(), 1, func(context.Context, int, int) error { return nil }, modulo(2)), "WithKey")
	wantMention(t, panicOf(func() { flyball.NewGroup(t.Context(), flyball.WithSize(ofStrings)) }), "WithSize")
}

func TestFlatten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		copies := flyball.Flatten(flyball.Stream(count(5), func(_ context.Context, i int) ([]int, error) {
			if i == 3 {
				return []int{-1}, errBoom
			}
			return slices.Repeat([]int{i}, i), nil
		}, flyball.ContinueOnError()))
		got, err := collect(patient(t), copies)
		if wantItemError(t, err, 3); !slices.Equal(got, []int{1, 2, 2, 4, 4, 4, 4}) {
			t.Errorf("got %v", got)
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for i, err := range flyball.Flatten(flyball.FromSlice([][]int{{1, 2, 3}})).All(ctx) {
			if cancel(); i != 1 && !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, %v after the cancellation", i, err)
			}
		}
	})
}
