package flyball_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func length(_ context.Context, batch []int) (int, error) { return len(batch), nil }

func TestBatchHonoursMaxBatchAndGivesSlicesAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batches, err := collect(patient(t), flyball.Batch(count(2000), func(_ context.Context, batch []int) ([]int, error) {
			time.Sleep(time.Millisecond)
			return batch, nil
		}, flyball.WithMaxBatch(37)))
		must(t, err)
		largest := slices.MaxFunc(batches, func(a, b []int) int { return len(a) - len(b) })
		if len(largest) != 37 || !slices.Equal(slices.Concat(batches...), upTo(2000)) {
			t.Errorf("got %v", batches)
		}
	})
}

func TestBatchHonoursMaxWait(t *testing.T) {
	for _, wait := range []time.Duration{0, 50 * time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			trickle := flyball.FromSeq(func(yield func(time.Time) bool) {
				for i := 0; i < 300 && yield(time.Now()); i++ {
					time.Sleep(7 * time.Millisecond)
				}
			})
			waits, err := collect(patient(t), flyball.Batch(trickle, func(_ context.Context, sent []time.Time) (time.Duration, error) {
				return time.Since(sent[0]), nil
			}, flyball.WithGrain(1000), flyball.WithMaxWait(wait)))
			if must(t, err); slices.Max(waits) != wait {
				t.Errorf("batches waited %v, want up to %v", waits, wait)
			}
		})
	}
}

func TestBatchFindsGoodSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, connections, perCall, perItem = 200_000, 4, 5 * time.Millisecond, 100 * time.Microsecond
		pool, start := make(chan struct{}, connections), time.Now()
		_, err := collect(patient(t), flyball.Batch(count(n), func(_ context.Context, batch []int) (int, error) {
			pool <- struct{}{}
			time.Sleep(perCall + time.Duration(len(batch))*perItem)
			<-pool
			return 0, nil
		}))
		must(t, err)
		// The ideal pays nothing for calls. Batches of 100 would score 0.67.
		if score := float64(n*perItem/connections) / float64(time.Since(start)); score < 0.7 {
			t.Errorf("reached %.2f of the ideal", score)
		}
	})
}

func TestBatchErrorNamesFirstItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := collect(patient(t), flyball.Batch(count(100), func(_ context.Context, batch []int) (int, error) {
			if slices.Contains(batch, 25) {
				return 0, errBoom
			}
			return batch[0], nil
		}, flyball.WithGrain(10)))
		if wantItemError(t, err, 20); !slices.Equal(got, []int{0, 10}) {
			t.Errorf("got %v", got)
		}
	})
}

// insertUpTo returns a callback that refuses more than most() items.
func insertUpTo(most func() int, refused *atomic.Int64) func(context.Context, []int) ([]int, error) {
	return func(_ context.Context, batch []int) ([]int, error) {
		if time.Sleep(5 * time.Millisecond); len(batch) > most() {
			refused.Add(1)
			return nil, flyball.Overloaded(errBusy)
		}
		return batch, nil
	}
}

func TestRefusedBatchIsSplitAndItsSizeRemembered(t *testing.T) {
	for name, opts := range map[string][]flyball.Option{"tuned": nil, "fixed": {flyball.WithGrain(512)}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const n = 100_000
				var refused atomic.Int64
				batches, err := collect(patient(t), flyball.Batch(count(n), insertUpTo(func() int { return 100 }, &refused), append(opts, flyball.WithMax(16))...))
				must(t, err)
				if !slices.Equal(slices.Concat(batches...), upTo(n)) || len(batches) > n/45 || refused.Load() > int64(len(batches)/10) {
					t.Errorf("got %d batches after %d refusals", len(batches), refused.Load())
				}
			})
		})
	}
}

func TestBatchesGrowAgainAfterOutage(t *testing.T) {
	for name, size := range map[string]flyball.Option{"tuned": flyball.WithMaxBatch(512), "fixed": flyball.WithGrain(512)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const full = 300
				start := time.Now()
				most := func() int {
					if now := time.Since(start); now > 100*time.Millisecond && now < time.Second {
						return 0
					}
					return 512
				}
				batches, err := collect(patient(t), flyball.Batch(count(full*512), insertUpTo(most, new(atomic.Int64)), size, fixed(2)))
				if must(t, err); !slices.Equal(slices.Concat(batches...), upTo(full*512)) {
					t.Error("items were lost or out of order")
				}
				if n := len(slices.DeleteFunc(batches, func(b []int) bool { return len(b) < 512 })); n < full*4/5 {
					t.Errorf("only %d batches were full", n)
				}
			})
		})
	}
}

func TestSplittingSendsDeadServerNoMoreCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refused atomic.Int64
		_, err := collect(patient(t), flyball.Batch(count(512), insertUpTo(func() int { return 0 }, &refused), flyball.WithGrain(512), flyball.ContinueOnError()))
		if refused.Load() != 11 || !errors.Is(err, errBusy) || flyball.IsOverloaded(err) {
			t.Errorf("got %v after %d calls", err, refused.Load())
		}
	})
}

func TestBusyServerDoesNotShrinkBatches(t *testing.T) {
	var inFlight, nextFree atomic.Int64
	for name, admit := range map[string]func(now time.Duration) bool{
		"four at once": func(time.Duration) bool { return inFlight.Load() < 4 },
		"a hundred a second": func(now time.Duration) bool {
			next := nextFree.Load()
			return int64(now) >= next && nextFree.CompareAndSwap(next, max(next, int64(now-30*time.Millisecond))+int64(10*time.Millisecond))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const n, perCall, perItem = 200_000, 5 * time.Millisecond, 20 * time.Microsecond
				start := time.Now()
				_, err := collect(patient(t), flyball.Batch(count(n), func(_ context.Context, batch []int) (int, error) {
					if !admit(time.Since(start)) {
						time.Sleep(perCall)
						return 0, flyball.Overloaded(errBusy)
					}
					inFlight.Add(1)
					defer inFlight.Add(-1)
					time.Sleep(perCall + time.Duration(len(batch))*perItem)
					return 0, nil
				}))
				if must(t, err); time.Since(start) > n*perItem {
					t.Errorf("took %v, which is longer than one large batch after another", time.Since(start))
				}
			})
		})
	}
}

// A server that refuses work counts calls, however many items each one holds.
func TestBatchLosesNothingToAServerThatTakesOneCallAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const items = 200_000
		var busy atomic.Bool
		insert := func(_ context.Context, batch []int) (int, error) {
			isServed := busy.CompareAndSwap(false, true)
			time.Sleep(5 * time.Millisecond)
			if !isServed {
				return 0, flyball.Overloaded(errBusy)
			}
			time.Sleep(time.Duration(len(batch)) * 10 * time.Microsecond)
			busy.Store(false)
			return len(batch), nil
		}
		saved := 0
		for n, err := range flyball.Batch(flyball.FromSlice(make([]int, items)), insert).All(t.Context()) {
			must(t, err)
			saved += n
		}
		if saved != items {
			t.Errorf("saved %d of %d", saved, items)
		}
	})
}

// Larger batches are cheaper for each item, which the law would take for a change in the server.
func TestLawSeesNoBatchWhileTheirSizeClimbs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		insert := func(_ context.Context, batch []int) (int, error) {
			time.Sleep(2*time.Millisecond + time.Duration(len(batch))*20*time.Microsecond)
			return 0, nil
		}
		first := 0.0
		watch := scripted(func(o law.Observation) (law.Decision, bool) {
			first = cmp.Or(first, o.Grain)
			return law.Decision{Limit: 4}, true
		})
		_, err := collect(patient(t), flyball.Batch(count(100_000), insert, watch))
		if must(t, err); first < 500 {
			t.Errorf("the first batches that it saw had %.0f items", first)
		}
	})
}
