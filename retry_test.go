package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func TestOverloadedMark(t *testing.T) {
	cause := &fs.PathError{Op: "get", Path: "x", Err: errBusy}
	for _, err := range []error{flyball.Overloaded(cause), flyball.OverloadedFor(cause, time.Second)} {
		inner, _ := errors.AsType[*fs.PathError](err)
		if !errors.Is(err, errBusy) || inner != cause || err.Error() != cause.Error() {
			t.Errorf("the mark hides %v", cause)
		}
		if !flyball.IsOverloaded(err) || !flyball.IsOverloaded(fmt.Errorf("wrapped: %w", err)) {
			t.Errorf("%v is not marked", err)
		}
	}
	if flyball.Overloaded(nil) != nil || flyball.OverloadedFor(nil, time.Second) != nil {
		t.Error("nil did not stay nil")
	}
	if flyball.IsOverloaded(nil) || flyball.IsOverloaded(cause) {
		t.Error("an unmarked error is overloaded")
	}
}

func TestOverloadedItemsAreRetried(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		calls := make([]int, 30)
		must(t, run(patient(t), len(calls), func(_ context.Context, i int) error {
			if calls[i]++; calls[i] <= i%3 {
				return flyball.Overloaded(errBusy)
			}
			return nil
		}))
		for i, n := range calls {
			if n != i%3+1 {
				t.Errorf("item %d ran %d times, want %d", i, n, i%3+1)
			}
		}
	})
}

func TestRetriesRunOut(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for want, opts := range map[int][]flyball.Option{1: {flyball.WithRetries(0)}, 4: {flyball.WithRetries(3)}, 11: nil} {
			calls := 0
			// The outer call would repeat an error that kept its mark.
			err := run(patient(t), 1, func(ctx context.Context, _ int) error {
				return run(ctx, 1, func(context.Context, int) error {
					calls++
					return flyball.Overloaded(errBusy)
				}, opts...)
			})
			if calls != want || !errors.Is(err, errBusy) || flyball.IsOverloaded(err) {
				t.Errorf("got %v (marked: %t) after %d calls, want %d", err, flyball.IsOverloaded(err), calls, want)
			}
		}
	})
}

func TestBackoffGrows(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		var at []time.Time
		must(t, run(patient(t), 1, func(context.Context, int) error {
			if at = append(at, time.Now()); len(at) < 7 {
				return flyball.Overloaded(errBusy)
			}
			return nil
		}))
		if first, last := at[1].Sub(at[0]), at[6].Sub(at[5]); first <= 0 || last < 8*first {
			t.Errorf("the backoff went from %v to %v", first, last)
		}
	})
}

func TestBackoffHoldsNoSlotAndCanBeCancelled(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		l := flyball.NewLimiter(fixed(1))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var g gauge
		done := make(chan error, 1)
		go func() {
			done <- run(ctx, 1, func(context.Context, int) error {
				g.hold(0)
				return flyball.OverloadedFor(errBusy, time.Minute)
			}, flyball.WithLimiter(l))
		}()
		time.Sleep(time.Second)
		wantLoad(t, l, 0, 0)

		start := time.Now()
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) || time.Since(start) != 0 {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		time.Sleep(time.Hour)
		if g.calls != 1 {
			t.Errorf("the item ran %d times", g.calls)
		}
	})
}

func TestRetryAfterDelaysItem(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for asked, want := range map[time.Duration]time.Duration{-time.Hour: 0, time.Minute: time.Minute, 1<<63 - 1: time.Hour} {
			start, calls := time.Now(), 0
			must(t, run(patient(t), 1, func(context.Context, int) error {
				if calls++; calls == 1 {
					return flyball.OverloadedFor(errBusy, asked)
				}
				return nil
			}))
			if took := time.Since(start); took <= want || took > want+time.Second {
				t.Errorf("asked for %v and waited %v, want just over %v", asked, took, want)
			}
		}
	})
}

func TestRetryAfterDelaysOtherWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(4))
		start := time.Now()
		acquire(t, l).Release(flyball.OverloadedFor(errBusy, time.Minute))
		acquire(t, l).Release(nil)
		if took := time.Since(start); took != time.Minute {
			t.Errorf("the next task started after %v", took)
		}
	})
}

// refuseAbove returns a callback that is refused when more than n are in flight.
func refuseAbove(n int, g *gauge) func(context.Context, int) error {
	return func(context.Context, int) error {
		defer g.add(-1)
		if g.add(1) > n {
			return flyball.Overloaded(errBusy)
		}
		time.Sleep(10 * time.Millisecond)
		return nil
	}
}

func TestRefusalsLowerTheLimit(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		const n = 2000
		var g gauge
		must(t, run(patient(t), n, refuseAbove(5, &g)))
		if refused := g.calls - n; refused == 0 || refused > n/10 {
			t.Errorf("%d attempts at %d items were refused", refused, n)
		}
	})
}

func TestProbingNeverFailsJob(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		// The law keeps trying 2 on a server that takes 1, and item 0 holds that
		// place while item 1 is refused more often than its retries allow.
		probe := scripted(func(o law.Observation) (law.Decision, bool) {
			if o.Refused > 0 {
				return law.Decision{Limit: 1}, true
			}
			return law.Decision{Limit: 2}, true
		})
		ctx, refusals, served := patient(t), 0, make(chan struct{})
		must(t, run(ctx, 2, func(ctx context.Context, i int) error {
			if i == 0 {
				select {
				case <-served:
				case <-ctx.Done():
				}
				return nil
			}
			if refusals++; refusals <= 4 {
				return flyball.Overloaded(errBusy)
			}
			close(served)
			return nil
		}, probe, flyball.WithRetries(1)))
	})
}

func TestDoDoesNotRetry(t *testing.T) {
	calls := 0
	err := flyball.NewLimiter().Do(t.Context(), func(context.Context) error {
		calls++
		return flyball.Overloaded(errBusy)
	})
	if calls != 1 || !flyball.IsOverloaded(err) {
		t.Errorf("got %v after %d calls, want the marked error after 1", err, calls)
	}
}

func TestItemsThatAreAlwaysRefusedSlowNoOthers(t *testing.T) {
	for name, bad := range map[string]func(int) bool{
		"from the first": func(i int) bool { return i%100 == 0 },
		"later":          func(i int) bool { return i%100 == 57 },
		"in pairs":       func(i int) bool { return i%200 >= 198 },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const n = 5000
				loop := func(err error) (others time.Duration, refusals int) {
					var mu sync.Mutex
					start := time.Now()
					_ = viaForEach(patient(t), n, func(_ context.Context, i int) error {
						time.Sleep(5 * time.Millisecond)
						mu.Lock()
						defer mu.Unlock()
						if bad(i) {
							refusals++
							return err
						}
						others = time.Since(start)
						return nil
					}, flyball.ContinueOnError(), flyball.WithMax(64))
					return others, refusals
				}
				calm, _ := loop(nil)
				took, refusals := loop(flyball.Overloaded(errBusy))
				if took > calm*5/4 || refusals != 11*n/100 {
					t.Errorf("the others took %v, against %v, beside %d refusals", took, calm, refusals)
				}
			})
		})
	}
}
