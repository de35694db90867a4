package flyball_test

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func count(n int) flyball.Source[int] { return flyball.FromSlice(upTo(n)) }

// endless is a source of 0, 1, 2 and so on, which counts what it has yielded.
func endless(read *atomic.Int64) flyball.Source[int] {
	return flyball.FromSeq(func(yield func(int) bool) {
		for i := 0; ; i++ {
			if read.Add(1); !yield(i) {
				return
			}
		}
	})
}

func same(_ context.Context, i int) (int, error) { return i, nil }

func taking(d time.Duration) func(context.Context, int) (int, error) {
	return func(_ context.Context, i int) (int, error) {
		time.Sleep(d)
		return i, nil
	}
}

func collect[T any](ctx context.Context, s flyball.Source[T]) (items []T, err error) {
	for item, e := range s.All(ctx) {
		if e == nil {
			items = append(items, item)
		}
		err = errors.Join(err, e)
	}
	return items, err
}

func wantCount(t *testing.T, s flyball.Source[int], n int) {
	t.Helper()
	if got, err := collect(patient(t), s); err != nil || !slices.Equal(got, upTo(n)) {
		t.Fatalf("got %v, %v, want 0 up to %d", got, err, n)
	}
}

func TestStreamIsLazyAndRunsAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		s := flyball.Stream(count(50), func(ctx context.Context, i int) (int, error) { return i, g.work(ctx, i) })
		s.All(t.Context())
		if synctest.Wait(); g.calls != 0 {
			t.Fatal("an item ran before the range")
		}
		wantCount(t, s, 50)
		wantCount(t, s, 50)
		if g.calls != 100 {
			t.Errorf("%d calls in two runs of 50", g.calls)
		}
	})
}

func TestStreamFindsConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		wantCount(t, flyball.Stream(count(5000), taking(5*time.Millisecond), flyball.WithMax(50)), 5000)
		if took := time.Since(start); took > time.Second {
			t.Errorf("took %v, and 50 at a time take 500ms", took)
		}
	})
}

func TestStreamErrorStartsNoLaterItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		got, err := collect(patient(t), flyball.Stream(count(100), func(ctx context.Context, i int) (int, error) {
			if calls.Add(1); i == 1 {
				return 0, errBoom
			}
			time.Sleep(time.Second)
			return i, ctx.Err()
		}, fixed(2)))
		if wantItemError(t, err, 1); !slices.Equal(got, []int{0}) || calls.Load() != 2 {
			t.Errorf("got %v from %d calls", got, calls.Load())
		}
	})
}

func TestBreakReachesBlockedSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		returned := false
		in := func(ctx context.Context) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				yield(0, nil)
				<-ctx.Done()
				time.Sleep(time.Second)
				returned = true
			}
		}
		ctx := patient(t)
		for _, err := range flyball.Stream(flyball.Stream(in, same), same).All(ctx) {
			must(t, err)
			break
		}
		if !returned || ctx.Err() != nil {
			t.Errorf("source returned: %v; context: %v", returned, ctx.Err())
		}
	})
}

func TestReadAheadIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		straggler, consumer time.Duration
		opts                []flyball.Option
		most                int64
	}{
		"straggler":     {straggler: time.Second, most: 100},
		"slow consumer": {consumer: time.Second, most: 100},
		"WithBuffer":    {consumer: time.Second, opts: []flyball.Option{flyball.WithBuffer(3)}, most: 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var read atomic.Int64
				for i, err := range flyball.Stream(endless(&read), func(_ context.Context, i int) (int, error) {
					if i == 0 {
						time.Sleep(c.straggler)
					}
					return i, nil
				}, c.opts...).All(patient(t)) {
					must(t, err)
					time.Sleep(c.consumer)
					if ahead := read.Load() - int64(i); ahead > c.most {
						t.Fatalf("read %d ahead of item %d", ahead, i)
					}
					if c.consumer == 0 || i == 200 {
						break
					}
				}
			})
		})
	}
}

func TestUnorderedPassesStraggler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := collect(patient(t), flyball.Stream(count(1000), func(_ context.Context, i int) (int, error) {
			if i == 0 {
				time.Sleep(time.Second)
			}
			return i, nil
		}, flyball.Unordered()))
		must(t, err)
		if got[len(got)-1] != 0 || !slices.Equal(slices.Sorted(slices.Values(got)), upTo(1000)) {
			t.Errorf("got %v", got)
		}
	})
}

// Each item is sent only once the one before has come out.
func TestNoItemWaitsWhileSourceIsQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, start := make(chan int, 500), time.Now()
		for i := range 500 {
			in <- i
		}
		for i, err := range flyball.Stream(flyball.Stream(flyball.FromChan(in), same), same).All(patient(t)) {
			if must(t, err); i == 600 {
				close(in)
			} else if i >= 499 {
				in <- i + 1
			}
		}
		if took := time.Since(start); took > 101*2*time.Millisecond {
			t.Errorf("items waited for %v", took)
		}
	})
}

func TestLoneItemDoesNotWaitForStraggler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := flyball.FromSeq(func(yield func(int) bool) {
			for i := 0; i < 3 && yield(i); i++ {
				time.Sleep(time.Second)
			}
		})
		start := time.Now()
		wantCount(t, flyball.Stream(in, func(_ context.Context, i int) (int, error) {
			if late := time.Since(start) - time.Duration(i)*time.Second; late > 5*time.Millisecond {
				t.Errorf("item %d waited for %v", i, late)
			}
			if i == 0 {
				time.Sleep(5 * time.Second)
			}
			return i, nil
		}, fixed(4)), 3)
	})
}

func TestStagesShareOneSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		l := flyball.NewLimiter(flyball.WithMax(1))
		shared := flyball.WithLimiter(l)
		work := func(ctx context.Context, i int) (int, error) { return i, g.work(ctx, i) }
		s := flyball.Stream(flyball.Stream(flyball.Stream(count(100), work, shared), work, shared), work, shared)
		wantCount(t, s, 100)
		must(t, l.Do(patient(t), func(ctx context.Context) error { // nested, on a borrowed slot
			_, err := collect(ctx, s)
			return err
		}))
		if wantLoad(t, l, 0, 0); g.peak != 1 || g.calls != 600 {
			t.Errorf("%d calls, %d at once", g.calls, g.peak)
		}
	})
}

func TestPanicAndGoexitCrossStages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter()
		shared := flyball.WithLimiter(l)
		for _, build := range []func(quit func()) flyball.Source[int]{
			func(quit func()) flyball.Source[int] {
				return flyball.FromSeq(func(yield func(int) bool) { yield(0); quit() })
			},
			func(quit func()) flyball.Source[int] {
				return flyball.Stream(count(99), func(context.Context, int) (int, error) { quit(); return 0, nil }, shared)
			},
		} {
			run := func(quit func()) error {
				_, err := collect(patient(t), flyball.Stream(build(quit), taking(time.Second), shared))
				return err
			}
			wantExplosion(t, panicOf(func() { _ = run(explode) }))
			wantGoexit(t, func() error { return run(runtime.Goexit) })
			wantLoad(t, l, 0, 0)
		}
		if v := panicOf(func() {
			for _, err := range flyball.Stream(count(99), taking(time.Second), shared).All(patient(t)) {
				must(t, err)
				explode()
			}
		}); v != any(errBoom) {
			t.Errorf("the consumer's own panic became %v", v)
		}
		wantLoad(t, l, 0, 0)
	})
}

func TestStagesNameBadArguments(t *testing.T) {
	for name, s := range map[string]flyball.Source[int]{
		"Stream: fn":   flyball.Stream[int, int](count(1), nil),
		"Batch: fn":    flyball.Batch[int, int](count(1), nil),
		"Stream: in":   flyball.Stream(nil, same),
		"WithBuffer":   flyball.Stream(count(1), same, flyball.WithBuffer(0)),
		"WithMonitor":  flyball.Stream(count(1), same, flyball.WithMonitor(nil)),
		"WithMaxBatch": flyball.Stream(count(1), same, flyball.WithMaxBatch(1)),
		"WithMaxWait":  flyball.Batch(count(1), length, flyball.WithMaxWait(-1)),
		"WithGrain(3)": flyball.Batch(count(1), length, flyball.WithGrain(3), flyball.WithMaxBatch(2)),
		"FromSeq:":     flyball.FromSeq[int](nil),
		"FromSeq2":     flyball.FromSeq2[int](nil),
		"FromChan":     flyball.FromChan[int](nil),
		"Source.All":   nil,
	} {
		_, err := collect(t.Context(), s)
		wantMention(t, err, name)
	}
}
