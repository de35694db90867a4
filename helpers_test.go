package flyball_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func TestMain(m *testing.M) {
	os.Unsetenv("FLYBALL_LIMIT")
	m.Run()
}

var (
	errBoom = errors.New("boom")
	errBusy = errors.New("busy")
)

// A runner calls fn for 0 to n-1, in one of the ways that make the same promises.
type runner func(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error

func viaForEach(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error {
	return flyball.ForEach(ctx, upTo(n), fn, opts...)
}

func viaMap(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error {
	_, err := flyball.Map(ctx, upTo(n), func(ctx context.Context, i int) (int, error) { return i, fn(ctx, i) }, opts...)
	return err
}

func viaGroup(ctx context.Context, n int, fn func(context.Context, int) error, opts ...flyball.Option) error {
	g := flyball.NewGroup(ctx, opts...)
	for i := range n {
		g.Go(ctx, func(ctx context.Context) error { return fn(ctx, i) })
	}
	return g.Wait()
}

// eachRunner runs test for each runner, in a bubble, which also fails it if a
// goroutine is left behind.
func eachRunner(t *testing.T, test func(*testing.T, runner)) {
	for name, run := range map[string]runner{"ForEach": viaForEach, "Map": viaMap, "Group": viaGroup} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, run) })
		})
	}
}

// patient returns a context that turns a deadlock into an error. A bubble can't
// see one by itself, since a limiter with waiters keeps a timer.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
	t.Cleanup(cancel)
	return ctx
}

func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func acquire(t *testing.T, l *flyball.Limiter) flyball.Permit {
	t.Helper()
	p, err := l.Acquire(patient(t))
	must(t, err)
	return p
}

// wantLoad checks l once every other goroutine is blocked.
func wantLoad(t *testing.T, l *flyball.Limiter, inFlight, waiting int) {
	t.Helper()
	synctest.Wait()
	if s := l.Stats(); s.InFlight != inFlight || s.Waiting != waiting {
		t.Fatalf("%d in flight and %d waiting, want %d and %d", s.InFlight, s.Waiting, inFlight, waiting)
	}
}

func panicOf(f func()) (v any) {
	defer func() { v = recover() }()
	f()
	return nil
}

// A gauge counts the callbacks that are running.
type gauge struct {
	mu               sync.Mutex
	now, peak, calls int
}

// add returns the new count.
func (g *gauge) add(n int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
	g.calls += max(n, 0)
	return g.now
}

func (g *gauge) hold(d time.Duration) {
	g.add(1)
	defer g.add(-1)
	time.Sleep(d)
}

// work is a callback that takes 10 ms.
func (g *gauge) work(context.Context, int) error {
	g.hold(10 * time.Millisecond)
	return nil
}

func fixed(n int) flyball.Option {
	return flyball.WithLaw(func() law.Law { return law.Fixed(n) })
}

type lawFunc func(law.Observation) (law.Decision, bool)

func (f lawFunc) Decide(o law.Observation) (law.Decision, bool) { return f(o) }

func scripted(f lawFunc) flyball.Option {
	return flyball.WithLaw(func() law.Law { return f })
}

// dialled returns a limiter whose law asks for whatever the dial shows.
func dialled(start int64, opts ...flyball.Option) (*flyball.Limiter, *atomic.Int64) {
	dial := new(atomic.Int64)
	dial.Store(start)
	return flyball.NewLimiter(append(opts, scripted(func(law.Observation) (law.Decision, bool) {
		return law.Decision{Limit: int(dial.Load()), Reason: "the dial moved"}, true
	}))...), dial
}
