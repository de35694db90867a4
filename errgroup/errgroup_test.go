package errgroup_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/errgroup"
)

func TestMain(m *testing.M) {
	os.Unsetenv("FLYBALL_LIMIT")
	m.Run()
}

var errBoom = errors.New("boom")

// after returns a task that sleeps for d and returns err.
func after(d time.Duration, err error) func() error {
	return func() error {
		time.Sleep(d)
		return err
	}
}

func wait(t *testing.T, g *errgroup.Group, want error) {
	t.Helper()
	if err := g.Wait(); err != want { //nolint:errorlint // x/sync returns the error itself
		t.Fatalf("Wait gave %v, want %v", err, want)
	}
}

func wantPanic(t *testing.T, mention string, f func()) {
	t.Helper()
	defer func() {
		if v := recover(); !strings.Contains(fmt.Sprint(v), mention) {
			t.Errorf("raised %v, want a mention of %s", v, mention)
		}
	}()
	f()
}

func TestZeroGroupKeepsFirstErrorAndWaitsForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		wait(t, &g, nil)
		start := time.Now()
		g.Go(after(time.Minute, errors.New("late")))
		g.Go(after(time.Second, errBoom))
		wait(t, &g, errBoom)
		if took := time.Since(start); took < time.Minute {
			t.Errorf("Wait returned after %v", took)
		}
		g.Go(after(0, nil))
		wait(t, &g, errBoom)
	})
}

func TestContextEndsWithErrorOrWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct{ err, before, after error }{{errBoom, errBoom, errBoom}, {nil, nil, context.Canceled}} {
			g, ctx := errgroup.WithContext(t.Context())
			g.Go(after(0, c.err))
			synctest.Wait()
			before := context.Cause(ctx)
			wait(t, g, c.err)
			if !errors.Is(before, c.before) || !errors.Is(context.Cause(ctx), c.after) {
				t.Errorf("after %v the cause was %v before Wait and %v after", c.err, before, context.Cause(ctx))
			}
		}
	})
}

func TestEveryFunctionRunsExactlyOnce(t *testing.T) {
	for _, err := range []error{errBoom, flyball.Overloaded(errBoom)} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			g, _ := errgroup.WithContext(ctx)
			calls := make([]int, 200)
			for i := range calls {
				g.Go(func() error { calls[i]++; return err })
			}
			wait(t, g, err)
			for i, n := range calls {
				if n != 1 {
					t.Errorf("function %d ran %d times", i, n)
				}
			}
		})
	}
}

func TestGoexitEndsOnlyItsTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		g.SetLimit(1)
		for range 5 {
			g.Go(func() error { runtime.Goexit(); return nil })
		}
		g.Go(after(0, errBoom))
		wait(t, &g, errBoom)
	})
}

func TestPanicCrashes(t *testing.T) {
	if os.Getenv("FLYBALL_TEST_CHILD") != "" {
		var g errgroup.Group
		g.Go(func() error { panic("boom") })
		time.Sleep(time.Minute) // the crash must not need Wait
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "FLYBALL_TEST_CHILD=1")
	if out, err := child.CombinedOutput(); err == nil || !strings.Contains(string(out), "panic: boom\n") {
		t.Errorf("the program ended with %v:\n%s", err, out)
	}
}

func TestNilFunctionIsNamed(t *testing.T) {
	var g errgroup.Group
	wantPanic(t, "nil function", func() { g.Go(nil) })
	wantPanic(t, "nil function", func() { g.TryGo(nil) })
	wait(t, &g, nil)
}

func TestGoBlocksOnlyAtTheCeiling(t *testing.T) {
	t.Setenv("FLYBALL_LIMIT", "1") // so that most of the tasks are queued
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		g.SetLimit(10)
		start, task := time.Now(), after(10*time.Millisecond, nil)
		for i := range 5 {
			g.Go(task)
			if !g.TryGo(task) {
				t.Errorf("TryGo refused with %d tasks", 2*i+1)
			}
		}
		if g.TryGo(after(0, errBoom)) {
			t.Error("TryGo passed the ceiling")
		}
		wantPanic(t, "SetLimit", func() { g.SetLimit(20) })
		g.Go(task)
		if took := time.Since(start); took != 10*time.Millisecond {
			t.Errorf("the eleventh task was accepted after %v, want when the first ended", took)
		}
		wait(t, &g, nil)
	})
}

func TestZeroAndNegativeLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g errgroup.Group
		g.SetLimit(0)
		if g.TryGo(after(0, errBoom)) {
			t.Error("a limit of 0 admitted a task")
		}
		g.SetLimit(-1)
		for i := range 100 {
			if !g.TryGo(after(time.Millisecond, nil)) {
				t.Errorf("with no limit, task %d was refused", i)
			}
		}
		wait(t, &g, nil)
	})
}

// peakInFlight runs tasks against a server with 20 workers and a queue.
func peakInFlight(t *testing.T, g *errgroup.Group, tasks int) int {
	t.Helper()
	server := make(chan struct{}, 20)
	var now atomic.Int64
	met := make([]int, tasks)
	for i := range met {
		g.Go(func() error {
			met[i] = int(now.Add(1))
			defer now.Add(-1)
			server <- struct{}{}
			time.Sleep(10 * time.Millisecond)
			<-server
			return nil
		})
	}
	wait(t, g, nil)
	return slices.Max(met)
}

func TestGroupTunesItselfUnderTheCeiling(t *testing.T) {
	for _, c := range []struct{ limit, least, most int }{{-1, 16, 300}, {2000, 16, 300}, {5, 5, 5}} {
		synctest.Test(t, func(t *testing.T) {
			var g errgroup.Group
			g.SetLimit(c.limit)
			if peak := peakInFlight(t, &g, 3000); peak < c.least || peak > c.most {
				t.Errorf("under SetLimit(%d), %d ran at once; want %d to %d", c.limit, peak, c.least, c.most)
			}
		})
	}
}

func TestEnvPinsGroupThatProgresses(t *testing.T) {
	t.Setenv("FLYBALL_LIMIT", "3")
	synctest.Test(t, func(t *testing.T) {
		if peak := peakInFlight(t, new(errgroup.Group), 300); peak != 3 {
			t.Errorf("%d ran at once", peak)
		}
	})
}
