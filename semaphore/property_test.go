package semaphore_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/semaphore"
)

func forSeeds(t *testing.T, test func(*testing.T, uint64)) {
	t.Helper()
	for seed := range uint64(30) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, seed) })
		})
	}
}

// After each random step, exactly the calls that a sequential model admits
// must have returned. That leaves no room for a lost wake-up, a leaked slot,
// a passed ceiling or a waiter served out of turn.
func TestAgreesWithModel(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		limit, held := rng.IntN(5), 0
		s := semaphore.New(limit)
		var queue []call
		for step := range 300 {
			switch op := rng.IntN(10); {
			case op < 4:
				queue = append(queue, start(t, s))
			case op < 7 && held > 0:
				s.Release()
				held--
			case op == 7 && len(queue) > 0:
				i := rng.IntN(len(queue))
				queue[i].cancel()
				queue[i].expect(t, context.Canceled)
				queue = slices.Delete(queue, i, i+1)
			case op == 8:
				limit = rng.IntN(6)
				s.SetLimit(limit)
			case op == 9 && s.TryAcquire():
				held++
				if held > limit {
					t.Fatalf("step %d: TryAcquire took slot %d of %d", step, held, limit)
				}
			}
			for ; len(queue) > 0 && held < limit; held++ {
				queue[0].expect(t, nil)
				queue = queue[1:]
			}
			for _, c := range queue {
				c.expect(t, errWaiting)
			}
			if got := free(s); got != max(limit-held, 0) || s.Limit() != limit {
				t.Fatalf("step %d: %d free of %d, want %d held of %d", step, got, s.Limit(), held, limit)
			}
		}
	})
}

// Here the steps race: deadlines, releases and changes of limit fall on the
// same instants. A lost wake-up would deadlock the bubble.
func TestRacingSteps(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		const ceiling = 4
		s := semaphore.New(ceiling)
		var held atomic.Int32
		var wg sync.WaitGroup
		for worker := range uint64(12) {
			rng := rand.New(rand.NewPCG(seed, worker))
			wg.Go(func() {
				for range 100 {
					if rng.IntN(10) == 0 {
						s.SetLimit(1 + rng.IntN(ceiling))
					}
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(rng.IntN(4)))
					if worker%3 == 0 {
						ctx = t.Context() // never gives up
					}
					if s.Acquire(ctx) == nil {
						if n := held.Add(1); n > ceiling {
							t.Errorf("%d slots held", n)
						}
						time.Sleep(time.Duration(rng.IntN(3)))
						held.Add(-1)
						s.Release()
					}
					cancel()
				}
			})
		}
		wg.Wait()
		if free(s) != s.Limit() {
			t.Errorf("%d of %d slots came back", free(s), s.Limit())
		}
	})
}
