package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	xsync "golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/errgroup"
)

type group interface {
	Go(func() error)
	TryGo(func() error) bool
	Wait() error
	SetLimit(int)
}

// An impl is an errgroup package.
type impl struct {
	zero        func() group
	withContext func(context.Context) (group, context.Context)
}

var impls = map[string]impl{
	"xsync": {
		func() group { return new(xsync.Group) },
		func(ctx context.Context) (group, context.Context) { return xsync.WithContext(ctx) },
	},
	"flyball": {
		func() group { return new(errgroup.Group) },
		func(ctx context.Context) (group, context.Context) { return errgroup.WithContext(ctx) },
	},
}

var errFirst, errSecond = errors.New("first"), errors.New("second")

func succeed() error { return nil }

// A gate holds tasks until it is closed.
type gate chan struct{}

func (g gate) task() error {
	<-g
	return nil
}

// programs use an errgroup and describe what they saw. want is what x/sync
// gives, so that a program can't agree with itself by observing nothing.
var programs = []struct {
	name string
	run  func(impl) string
	want string
}{
	{"empty group", func(p impl) string { return fmt.Sprint(p.zero().Wait()) }, "<nil>"},
	{"zero group runs everything after an error", zeroGroup, "first 100"},
	{"first error wins and is the cause", firstError, "true context canceled true"},
	{"Wait cancels the context", waitCancels, "<nil> <nil> context canceled"},
	{"the parent's cause is kept", parentCause, "<nil> second"},
	{"reuse after Wait", reuse, "<nil> first first 3"},
	{"Go after cancellation", goAfterCancel, "first 100"},
	{"overloaded is not retried", notRetried, "true 1"},
	{"limit 0", limitZero, "false <nil>"},
	{"negative limit", limitNegative, "100 <nil>"},
	{"limit n is a ceiling", limitCeiling, "true 200 <nil>"},
	{"Go blocks only at the limit", goBlocks, "50 51 <nil>"},
	{"SetLimit while active", limitWhileActive, "true <nil>"},
	{"SetLimit after Wait", limitAfterWait, "1 3"},
	{"TryGo", tryGo, "40 <nil> true first"},
	{"TryGo without a limit", tryGoUnlimited, "500 <nil>"},
	{"Goexit", goexit, "<nil> 20 <nil>"},
	{"tasks start without Wait", startsWithoutWait, "<nil>"},
	{"1,000 tasks at a barrier", barrier, "<nil> true"},
	{"recursive walk", walk, "<nil> 1365 true"},
	{"two never-ending tasks", neverEnding, "true <nil>"},
}

func TestErrgroupMatchesXSync(t *testing.T) {
	for _, program := range programs {
		for name, p := range impls {
			t.Run(program.name+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					if got := strings.TrimSpace(program.run(p)); got != program.want {
						t.Errorf("got %q, want %q", got, program.want)
					}
				})
			})
		}
	}
}

// Fake time has no CPU readings and no scheduling delay, so the deadlines are
// checked on the real clock too.
func TestErrgroupEscapesStallsInRealTime(t *testing.T) {
	for _, program := range []func(impl) string{barrier, walk, neverEnding} {
		if got, want := program(impls["flyball"]), program(impls["xsync"]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestErrgroupPanicCrashes(t *testing.T) {
	const env = "BENCH_PANIC_IN"
	if name := os.Getenv(env); name != "" {
		defer func() { fmt.Println("reached the caller:", recover()) }()
		g := impls[name].zero()
		g.Go(func() error { panic("planted") })
		// No Wait: the crash must not depend on one.
		time.Sleep(10 * time.Second)
		return
	}
	for name := range impls {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), env+"="+name, "GOTRACEBACK=single")
		out, err := cmd.CombinedOutput()
		text := string(out)
		if cmd.ProcessState.ExitCode() != 2 || !strings.HasPrefix(text, "panic: planted\n") || !strings.Contains(text, t.Name()+".func") {
			t.Errorf("%s: want a crash with the task's value and stack, got %v:\n%s", name, err, out)
		}
	}
}

// counter counts the calls of its task.
type counter struct{ atomic.Int64 }

func (c *counter) task() error {
	c.Add(1)
	return nil
}

// fill calls TryGo n times and returns how many tasks it took.
func fill(g group, n int, task func() error) (taken int) {
	for range n {
		if g.TryGo(task) {
			taken++
		}
	}
	return taken
}

func zeroGroup(p impl) string {
	g := p.zero()
	var ran counter
	g.Go(func() error { return errFirst })
	for range 100 {
		g.Go(ran.task)
	}
	return fmt.Sprintln(g.Wait(), ran.Load())
}

func firstError(p impl) string {
	g, ctx := p.withContext(context.Background())
	g.Go(func() error { <-ctx.Done(); return ctx.Err() })
	g.Go(func() error { <-ctx.Done(); return errSecond })
	g.Go(func() error { return errFirst })
	//nolint:errorlint // It must be the very error, and not a wrapper.
	return fmt.Sprintln(g.Wait() == errFirst, ctx.Err(), context.Cause(ctx) == errFirst)
}

func waitCancels(p impl) string {
	g, ctx := p.withContext(context.Background())
	g.Go(succeed)
	time.Sleep(time.Second)
	return fmt.Sprintln(ctx.Err(), g.Wait(), context.Cause(ctx))
}

func parentCause(p impl) string {
	parent, cancel := context.WithCancelCause(context.Background())
	g, ctx := p.withContext(parent)
	g.Go(func() error { <-ctx.Done(); return nil })
	cancel(errSecond)
	return fmt.Sprintln(g.Wait(), context.Cause(ctx))
}

func reuse(p impl) string {
	g, _ := p.withContext(context.Background())
	var ran counter
	round := func(err error) error {
		g.Go(func() error { ran.Add(1); return err })
		return g.Wait()
	}
	return fmt.Sprintln(round(nil), round(errFirst), round(errSecond), ran.Load())
}

func goAfterCancel(p impl) string {
	g, ctx := p.withContext(context.Background())
	g.SetLimit(3)
	g.Go(func() error { return errFirst })
	<-ctx.Done()
	var ran counter
	for range 100 {
		g.Go(ran.task)
	}
	return fmt.Sprintln(g.Wait(), ran.Load())
}

func notRetried(p impl) string {
	g := p.zero()
	var ran counter
	g.Go(func() error { ran.Add(1); return flyball.Overloaded(errFirst) })
	return fmt.Sprintln(flyball.IsOverloaded(g.Wait()), ran.Load())
}

func limitZero(p impl) string {
	g := p.zero()
	g.SetLimit(0)
	return fmt.Sprintln(g.TryGo(succeed), g.Wait())
}

// Go never returns at a limit of 0, which a bubble would report as a deadlock.
func TestErrgroupGoBlocksAtLimitZero(t *testing.T) {
	for name, p := range impls {
		g := p.zero()
		g.SetLimit(0)
		var progress counter
		go func() {
			g.Go(progress.task)
			progress.Add(1)
		}()
		time.Sleep(200 * time.Millisecond)
		if progress.Load() != 0 {
			t.Errorf("%s: Go did not block", name)
		}
	}
}

func limitNegative(p impl) string {
	g, hold := p.zero(), make(gate)
	g.SetLimit(1)
	g.SetLimit(-1)
	taken := fill(g, 100, hold.task)
	close(hold)
	return fmt.Sprintln(taken, g.Wait())
}

func limitCeiling(p impl) string {
	g := p.zero()
	g.SetLimit(5)
	var running, ran atomic.Int64
	var passed atomic.Bool
	for range 200 {
		g.Go(func() error {
			if running.Add(1) > 5 {
				passed.Store(true)
			}
			time.Sleep(time.Second)
			running.Add(-1)
			ran.Add(1)
			return nil
		})
	}
	err := g.Wait()
	return fmt.Sprintln(!passed.Load(), ran.Load(), err)
}

func goBlocks(p impl) string {
	g, hold := p.zero(), make(gate)
	g.SetLimit(50)
	var returned atomic.Int64
	var caller sync.WaitGroup
	caller.Go(func() {
		for range 51 {
			g.Go(hold.task)
			returned.Add(1)
		}
	})
	synctest.Wait()
	before := returned.Load()
	close(hold)
	caller.Wait()
	return fmt.Sprintln(before, returned.Load(), g.Wait())
}

func limitWhileActive(p impl) (outcome string) {
	g, hold := p.zero(), make(gate)
	g.SetLimit(4)
	g.Go(hold.task)
	g.Go(hold.task)
	defer func() {
		// The wording is each package's own.
		_, panicked := recover().(error)
		close(hold)
		outcome = fmt.Sprintln(panicked, g.Wait())
	}()
	g.SetLimit(8)
	return ""
}

func limitAfterWait(p impl) string {
	g := p.zero()
	round := func(limit int) int {
		hold := make(gate)
		g.SetLimit(limit)
		taken := fill(g, 10, hold.task)
		close(hold)
		if g.Wait() != nil {
			return -1
		}
		return taken
	}
	return fmt.Sprintln(round(1), round(3))
}

func tryGo(p impl) string {
	g, hold := p.zero(), make(gate)
	g.SetLimit(40)
	taken := fill(g, 100, hold.task)
	close(hold)
	return fmt.Sprintln(taken, g.Wait(), g.TryGo(func() error { return errFirst }), g.Wait())
}

func tryGoUnlimited(p impl) string {
	g, hold := p.zero(), make(gate)
	taken := fill(g, 500, hold.task)
	close(hold)
	return fmt.Sprintln(taken, g.Wait())
}

// goexit ends only the task, which frees its place and cancels nothing.
func goexit(p impl) string {
	g, ctx := p.withContext(context.Background())
	g.SetLimit(1)
	var ran counter
	for range 20 {
		g.Go(func() error { runtime.Goexit(); return errFirst })
		g.Go(ran.task)
	}
	time.Sleep(time.Second)
	return fmt.Sprintln(ctx.Err(), ran.Load(), g.Wait())
}

func startsWithoutWait(p impl) string {
	g, results := p.zero(), make(chan int)
	for i := range 100 {
		g.Go(func() error { results <- i; return nil })
	}
	for range 100 {
		<-results
	}
	return fmt.Sprintln(g.Wait())
}

const stallDeadline = 2 * time.Second

func barrier(p impl) string {
	g, start := p.zero(), time.Now()
	var arrived sync.WaitGroup
	arrived.Add(1000)
	for range 1000 {
		g.Go(func() error {
			arrived.Done()
			arrived.Wait()
			return nil
		})
	}
	return fmt.Sprintln(g.Wait(), time.Since(start) < stallDeadline)
}

func walk(p impl) string {
	g, start := p.zero(), time.Now()
	var visited counter
	var visit func(depth int)
	visit = func(depth int) {
		g.Go(func() error {
			time.Sleep(time.Millisecond)
			for i := 0; i < 4 && depth < 5; i++ {
				visit(depth + 1)
			}
			return visited.task()
		})
	}
	visit(0)
	return fmt.Sprintln(g.Wait(), visited.Load(), time.Since(start) < stallDeadline)
}

func neverEnding(p impl) string {
	g, hold, start := p.zero(), make(gate), time.Now()
	g.Go(hold.task)
	g.Go(hold.task)
	var rest sync.WaitGroup
	for range 200 {
		rest.Add(1)
		g.Go(func() error {
			defer rest.Done()
			time.Sleep(time.Millisecond)
			return nil
		})
	}
	rest.Wait()
	prompt := time.Since(start) < stallDeadline
	close(hold)
	return fmt.Sprintln(prompt, g.Wait())
}
