package flyball_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestRateHoldsInEveryWindowAndIsUsed(t *testing.T) {
	const items, quota = 3000, 50
	errBusy := flyball.Overloaded(errors.New("busy"))
	calls := map[string]func(context.Context, func(context.Context, int) error, flyball.Option) error{
		"loop": func(ctx context.Context, fn func(context.Context, int) error, rate flyball.Option) error {
			return flyball.ForEach(ctx, make([]int, items), fn, rate)
		},
		"shared limiter": func(ctx context.Context, fn func(context.Context, int) error, rate flyball.Option) error {
			return flyball.ForEach(ctx, make([]int, items), fn, flyball.WithLimiter(flyball.NewLimiter(rate)))
		},
		"stream": func(ctx context.Context, fn func(context.Context, int) error, rate flyball.Option) error {
			each := func(ctx context.Context, i int) (int, error) { return i, fn(ctx, i) }
			for _, err := range flyball.Stream(flyball.FromSlice(make([]int, items)), each, rate).All(ctx) {
				if err != nil {
					return err
				}
			}
			return nil
		},
	}
	for name, call := range calls {
		for _, latency := range []time.Duration{0, 5 * time.Millisecond, 2 * time.Second} {
			t.Run(name+"/"+latency.String(), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var mu sync.Mutex
					var starts []time.Time
					began := time.Now()
					err := call(t.Context(), func(context.Context, int) error {
						mu.Lock()
						starts = append(starts, time.Now())
						refused := len(starts) == items-10
						mu.Unlock()
						if refused {
							return errBusy
						}
						time.Sleep(latency)
						return nil
					}, flyball.WithRate(quota, time.Second))
					if err != nil || len(starts) != items+1 {
						t.Fatalf("%d starts, and error %v", len(starts), err)
					}
					for i := range starts[1:] {
						if gap := starts[i+1].Sub(starts[i]); gap < time.Second/quota*9/10 {
							t.Fatalf("start %d came %v after the one before", i+1, gap)
						}
						if i >= quota && starts[i].Sub(starts[i-quota]) < time.Second {
							t.Fatalf("start %d is one too many for its second", i)
						}
					}
					if used := items / time.Since(began).Seconds() / quota; used < 0.85 {
						t.Errorf("used %.2f of the quota", used)
					}
				})
			})
		}
	}
}

func TestBadRates(t *testing.T) {
	for _, o := range []flyball.Option{
		flyball.WithRate(0, time.Second), flyball.WithRate(-1, time.Second), flyball.WithRate(1, 0),
		flyball.WithRate(math.NaN(), time.Second), flyball.WithRate(math.Inf(1), time.Second),
	} {
		err := flyball.ForEach(t.Context(), []int{1}, func(context.Context, int) error { return nil }, o)
		if err == nil || !strings.Contains(err.Error(), "WithRate") {
			t.Errorf("got %v", err)
		}
	}
}
