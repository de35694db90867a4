package flyball_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func explode() { panic(errBoom) }

// abort has the last of n callbacks call quit while the others run, and checks
// that they are cancelled and awaited. It returns what the caller panicked
// with, which is nil if its goroutine was ended.
func abort(t *testing.T, run runner, n int, quit func()) (v any) {
	t.Helper()
	l := flyball.NewLimiter(fixed(n))
	ctx := patient(t)
	var g gauge
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { v = recover() }()
		err := run(ctx, 10*n, func(ctx context.Context, _ int) error {
			defer g.add(-1)
			if g.add(1) == n {
				time.Sleep(time.Second)
				quit()
			}
			<-ctx.Done()
			time.Sleep(time.Second)
			return ctx.Err()
		}, flyball.WithLimiter(l), flyball.ContinueOnError())
		t.Errorf("the call returned %v", err)
	}()
	<-done
	if g.calls != n || g.now != 0 || ctx.Err() != nil {
		t.Errorf("%d of %d started, %d still run, and the caller's context says %v", g.calls, n, g.now, ctx.Err())
	}
	wantLoad(t, l, 0, 0)
	return v
}

func wantExplosion(t *testing.T, v any) {
	t.Helper()
	p, ok := v.(*flyball.PanicError)
	if !ok || p.Value != any(errBoom) || !errors.Is(p, errBoom) {
		t.Fatalf("raised %#v, want a *PanicError of %v", v, errBoom)
	}
	if !strings.Contains(string(p.Stack), "explode") || !strings.Contains(p.Error(), "explode") {
		t.Errorf("the stack does not show the panic:\n%v", p)
	}
}

func TestPanicReachesCaller(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		wantExplosion(t, abort(t, run, 1, explode))
		wantExplosion(t, abort(t, run, 4, explode))
	})
}

func TestNestedPanicIsWrappedOnce(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		wantExplosion(t, abort(t, run, 2, func() {
			_ = run(t.Context(), 1, func(context.Context, int) error { explode(); return nil })
		}))
	})
}

func TestAbortHandlerIsRaisedAsItIs(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		if v := abort(t, run, 4, func() { panic(http.ErrAbortHandler) }); v != any(http.ErrAbortHandler) {
			t.Errorf("raised %#v", v)
		}
	})
}

func TestGoexitEndsCaller(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for _, n := range []int{1, 4} {
			if v := abort(t, run, n, runtime.Goexit); v != nil {
				t.Errorf("raised %v", v)
			}
		}
	})
}

func TestDoLeaksNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		do := func(quit func()) {
			err := l.Do(t.Context(), func(context.Context) error { quit(); return nil })
			t.Errorf("Do returned %v", err)
		}
		wantExplosion(t, panicOf(func() { do(explode) }))
		wantLoad(t, l, 0, 0)
		go do(runtime.Goexit)
		wantLoad(t, l, 0, 0)
	})
}
