package semaphore_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/semaphore"
)

// A call is an Acquire on its own goroutine, in a synctest bubble.
type call struct {
	cancel context.CancelFunc
	result chan error
}

// start returns once the call has a slot or a place in line.
func start(t *testing.T, s *semaphore.Semaphore) call {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	c := call{cancel, make(chan error, 1)}
	go func() { c.result <- s.Acquire(ctx) }()
	synctest.Wait()
	return c
}

var errWaiting = errors.New("still waiting")

func (c call) expect(t *testing.T, want error) {
	t.Helper()
	synctest.Wait()
	got := errWaiting
	select {
	case got = <-c.result:
	default:
	}
	if !errors.Is(got, want) {
		t.Fatalf("Acquire: got %v, want %v", got, want)
	}
}

// free counts the free slots, and leaves them free.
func free(s *semaphore.Semaphore) int {
	n := 0
	for s.TryAcquire() {
		n++
	}
	for range n {
		s.Release()
	}
	return n
}

func TestEndedContextTakesNoSlot(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := semaphore.New(1)
	if err := s.Acquire(ctx); !errors.Is(err, context.Canceled) || free(s) != 1 {
		t.Errorf("got %v with %d free, want Canceled with 1", err, free(s))
	}
}

func TestZeroAdmitsNothingUntilRaised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := semaphore.New(0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := s.Acquire(ctx); !errors.Is(err, context.DeadlineExceeded) || s.TryAcquire() {
			t.Fatalf("admitted at a limit of 0; Acquire gave %v", err)
		}
		first, second, third := start(t, s), start(t, s), start(t, s)
		s.SetLimit(2)
		first.expect(t, nil)
		second.expect(t, nil)
		third.expect(t, errWaiting)
	})
}

func TestLoweringWaitsForReleases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := semaphore.New(2)
		start(t, s).expect(t, nil)
		start(t, s).expect(t, nil)
		s.SetLimit(1)
		next := start(t, s)
		s.Release()
		next.expect(t, errWaiting)
		s.Release()
		if s.TryAcquire() {
			t.Error("TryAcquire overtook a waiter")
		}
		next.expect(t, nil)
	})
}

// pausing is a context whose Done holds a waiter between joining the line and
// going to sleep, so that a test can make several things happen to it at once.
type pausing struct {
	context.Context
	resume chan struct{}
}

func (p pausing) Done() <-chan struct{} {
	<-p.resume
	return p.Context.Done()
}

func TestSlotGrantedToCancelledWaiterIsPassedOn(t *testing.T) {
	for range 50 { // select chooses at random
		synctest.Test(t, func(t *testing.T) {
			s := semaphore.New(0)
			ctx, cancel := context.WithCancel(t.Context())
			paused := pausing{ctx, make(chan struct{})}
			first := call{cancel, make(chan error, 1)}
			go func() { first.result <- s.Acquire(paused) }()
			synctest.Wait()
			second := start(t, s)

			first.cancel()
			s.SetLimit(1)
			close(paused.resume)
			first.expect(t, context.Canceled)
			second.expect(t, nil)
		})
	}
}

func TestMisusePanics(t *testing.T) {
	s := semaphore.New(1)
	for want, misuse := range map[string]func(){
		"semaphore: New(-1): the limit must not be negative":      func() { semaphore.New(-1) },
		"semaphore: SetLimit(-2): the limit must not be negative": func() { s.SetLimit(-2) },
		"semaphore: released more than was acquired":              s.Release,
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); got != want {
					t.Errorf("panic = %q, want %q", got, want)
				}
			}()
			misuse()
		}()
	}
	if free(s) != 1 {
		t.Errorf("%d free after the panics, want 1", free(s))
	}
}

func TestUncontendedDoesNotAllocate(t *testing.T) {
	s, ctx := semaphore.New(1), t.Context()
	allocs := testing.AllocsPerRun(100, func() {
		if err := s.Acquire(ctx); err != nil {
			t.Fatal(err)
		}
		s.Release()
	})
	if allocs != 0 {
		t.Errorf("%v allocations, want 0", allocs)
	}
}

func BenchmarkUncontended(b *testing.B) {
	s, ctx := semaphore.New(1), b.Context()
	for b.Loop() {
		if err := s.Acquire(ctx); err != nil {
			b.Fatal(err)
		}
		s.Release()
	}
}
