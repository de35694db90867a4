package flyball_test

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func wantMention(t *testing.T, got any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(got), word) {
			t.Errorf("got %v, want a mention of %s", got, word)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	type opts = []flyball.Option
	shared := flyball.WithLimiter(flyball.NewLimiter())
	for _, c := range []struct {
		name string
		opts opts
	}{
		{"WithMin", opts{flyball.WithMin(-1)}},
		{"WithMax", opts{flyball.WithMax(-1)}},
		{"WithMax", opts{flyball.WithMax(0)}},
		{"WithMin(3) is above WithMax(2)", opts{flyball.WithMin(3), flyball.WithMax(2)}},
		{"WithLimiter", opts{flyball.WithLimiter(nil)}},
		{"WithLimiter", opts{flyball.WithLimiter(new(flyball.Limiter))}},
		{"WithLaw", opts{flyball.WithLaw(nil)}},
		{"WithLaw", opts{flyball.WithLaw(func() law.Law { return nil })}},
		{"WithMemoryLimit", opts{flyball.WithMemoryLimit(-1)}},
		{"WithRetries", opts{flyball.WithRetries(-1)}},
		{"WithMin", opts{flyball.WithMin(2), shared}},
		{"WithLaw", opts{shared, fixed(2)}},
		{"WithMemoryLimit", opts{shared, flyball.WithMemoryLimit(1 << 30)}},
		{"Option", opts{{}}},
	} {
		var g gauge
		wantMention(t, viaForEach(t.Context(), 0, g.work, c.opts...), "ForEach", c.name)
		wantMention(t, viaMap(t.Context(), 1, g.work, c.opts...), "Map", c.name)
		wantMention(t, panicOf(func() { flyball.NewGroup(t.Context(), c.opts...) }), "NewGroup", c.name)
		if g.calls > 0 {
			t.Errorf("an item ran despite a bad %s", c.name)
		}
	}
	for name, opt := range map[string]flyball.Option{
		"WithMax":         flyball.WithMax(-1),
		"WithLimiter":     shared,
		"WithRetries":     flyball.WithRetries(1),
		"ContinueOnError": flyball.ContinueOnError(),
	} {
		wantMention(t, panicOf(func() { flyball.NewLimiter(opt) }), "NewLimiter", name)
	}
}

func TestNilFunctionIsNamed(t *testing.T) {
	ctx := t.Context()
	wantMention(t, flyball.ForEach(ctx, upTo(1), nil), "ForEach", "nil function")
	_, err := flyball.Map[int, int](ctx, upTo(1), nil)
	wantMention(t, err, "Map", "nil function")
	wantMention(t, flyball.NewLimiter().Do(ctx, nil), "Do", "nil function")
	g := flyball.NewGroup(ctx)
	g.Go(ctx, nil)
	wantMention(t, g.Wait(), "Go", "nil function")
}

// wantPeak checks how many of 200 items run at once.
func wantPeak(t *testing.T, run runner, want int, opts ...flyball.Option) {
	t.Helper()
	var g gauge
	must(t, run(patient(t), 200, g.work, opts...))
	if g.peak != want {
		t.Errorf("%d ran at once, want %d", g.peak, want)
	}
}

func TestMinAndMaxBoundTheLaw(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		wantPeak(t, run, 5, fixed(1), flyball.WithMin(5))
		wantPeak(t, run, 5, fixed(50), flyball.WithMax(5))
		wantPeak(t, run, 1, flyball.WithMax(1))
	})
}

func TestMaxBesideLimiterBoundsOneCall(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		shared := flyball.WithLimiter(flyball.NewLimiter(fixed(8)))
		wantPeak(t, run, 3, shared, flyball.WithMax(3))
		wantPeak(t, run, 8, shared, flyball.WithMax(20))
		wantPeak(t, run, 8, shared)
	})
}

func TestEachLimiterMakesItsOwnLaw(t *testing.T) {
	made := 0
	opt := flyball.WithLaw(func() law.Law { made++; return law.Fixed(made) })
	if a, b := flyball.NewLimiter(opt).Stats().Limit, flyball.NewLimiter(opt).Stats().Limit; a != 1 || b != 2 {
		t.Errorf("the limits are %d and %d, want 1 and 2", a, b)
	}
}

func TestMemoryLimitLetsOneTaskRun(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		wantPeak(t, run, 1, fixed(8), flyball.WithMemoryLimit(1))
		wantPeak(t, run, 3, fixed(8), flyball.WithMemoryLimit(1), flyball.WithMin(3))
	})
}

func TestMemoryLimitLeavesRuntimeAlone(t *testing.T) {
	settings := func() [2]uint64 {
		gogc := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(gogc)
		return [2]uint64{uint64(debug.SetMemoryLimit(-1)), gogc[0].Value.Uint64()}
	}
	before := settings()
	var during [2]uint64
	must(t, viaForEach(t.Context(), 1, func(context.Context, int) error {
		during = settings()
		return nil
	}, flyball.WithMemoryLimit(1<<20)))
	if after := settings(); during != before || after != before {
		t.Errorf("GOMEMLIMIT and GOGC went from %v to %v to %v", before, during, after)
	}
}
