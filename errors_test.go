package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
)

func TestFirstErrorWins(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		var g gauge
		start := time.Now()
		err := run(patient(t), 100, func(ctx context.Context, _ int) error {
			defer g.add(-1)
			if g.add(1) == 4 {
				time.Sleep(time.Second)
				return errBoom
			}
			<-ctx.Done()
			time.Sleep(time.Second) // the call must wait for this
			return ctx.Err()
		}, fixed(4))
		if !errors.Is(err, errBoom) || errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want only %v", err, errBoom)
		}
		if took := time.Since(start); g.calls != 4 || g.now != 0 || took != 2*time.Second {
			t.Errorf("%d started and %d still run after %v; want 4 and 0 after 2s", g.calls, g.now, took)
		}
	})
}

func TestEndedContextStartsNothing(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(errBoom)
		var g gauge
		err := run(ctx, 10, g.work)
		if !errors.Is(err, context.Canceled) || !errors.Is(err, errBoom) || g.calls != 0 {
			t.Errorf("got %v after %d calls; want the context's error and cause, and no call", err, g.calls)
		}
	})
}

func TestSkippedWorkIsAnError(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for _, opts := range [][]flyball.Option{{fixed(1)}, {fixed(1), flyball.ContinueOnError()}} {
			ctx, cancel := context.WithTimeout(t.Context(), 25*time.Millisecond)
			var g gauge
			err := run(ctx, 10, g.work, opts...)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || g.calls != 3 || g.now != 0 {
				t.Errorf("got %v after %d calls, %d still running", err, g.calls, g.now)
			}
		}
	})
}

func TestLateCancellationIsNoError(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		ctx, cancel := context.WithTimeout(t.Context(), 25*time.Millisecond)
		defer cancel()
		must(t, run(ctx, 3, new(gauge).work, fixed(1)))
	})
}

func TestCancellationReachesCallWaitingForSlot(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		l := flyball.NewLimiter(fixed(1))
		defer acquire(t, l).Release(nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := run(ctx, 5, new(gauge).work, flyball.WithLimiter(l)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantLoad(t, l, 1, 0)
	})
}

func TestContinueOnErrorReportsAllInOrder(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		errs := make([]error, 20)
		for i := range errs {
			errs[i] = fmt.Errorf("failure %d", i)
		}
		var g gauge
		err := run(patient(t), len(errs), func(ctx context.Context, i int) error {
			g.hold(time.Duration(20-i) * time.Millisecond)
			if ctx.Err() != nil {
				t.Errorf("item %d was cancelled", i)
			}
			return errs[i]
		}, fixed(8), flyball.ContinueOnError())
		lines := strings.Split(fmt.Sprint(err), "\n")
		if g.calls != len(errs) || len(lines) != len(errs) {
			t.Fatalf("%d calls gave %v", g.calls, err)
		}
		for i, want := range errs {
			if !errors.Is(err, want) || !strings.HasSuffix(lines[i], want.Error()) {
				t.Errorf("error %d is %q, want %q", i, lines[i], want)
			}
		}
	})
}
