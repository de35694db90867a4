package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
)

func TestSweepFindsBestAndKnee(t *testing.T) {
	thrash := func(k float64) func(float64) float64 {
		return func(n float64) float64 { return min(n, k*k/n) }
	}
	for _, tt := range []struct {
		name  string
		guess int
		curve func(n float64) float64
	}{
		{"peak at the guess", 56, thrash(56)},
		{"peak just past the guess", 100, thrash(112)},
		{"peak midway between rungs", 64, thrash(90.5)},
		{"peak far below the guess", 500, thrash(3)},
		{"peak at one", 2, thrash(1)},
		{"plateau", 2, func(n float64) float64 { return min(n, 200) }},
		{"soft knee", 2, func(n float64) float64 { return n / (n + 10) / (1 + n/1000) }},
		{"false plateau", 2, func(n float64) float64 { return min(max(n/50, 2), 4) }},
		{"no peak", 2, func(n float64) float64 { return n }},
		{"dies past 40", 2, func(n float64) float64 { return n * max(0, min(1, 41-n)) }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var top float64
			for n := 1.0; n <= ceiling; n++ {
				top = max(top, tt.curve(n))
			}
			knee := 1.0
			for tt.curve(knee) < kneeShare*top {
				knee++
			}
			trials := 0
			got, err := sweep(tt.guess, func(n int) (float64, error) {
				trials++
				return tt.curve(float64(n)), nil
			})
			if err != nil || tt.curve(float64(got.Best)) < 0.98*top || math.Abs(float64(got.Knee)/knee-1) > 0.08 || trials > 25 {
				t.Errorf("got %+v, %v in %d trials; want a goodput of %.2f and a knee of %v", got, err, trials, top, knee)
			}
		})
	}
}

func TestSweepDoubtsALuckyTrial(t *testing.T) {
	lucky := true
	got, err := sweep(10, func(n int) (float64, error) {
		if n == 20 && lucky {
			lucky = false
			return 10.2, nil
		}
		return min(float64(n), 10-float64(n-10)/20), nil
	})
	if err != nil || got.Best != 10 {
		t.Errorf("got %+v, %v; want a best of 10", got, err)
	}
}

func TestSweepFailures(t *testing.T) {
	broken := errors.New("broken")
	if _, err := sweep(2, func(int) (float64, error) { return 0, broken }); !errors.Is(err, broken) {
		t.Errorf("a failing trial gave %v", err)
	}
	if _, err := sweep(2, func(int) (float64, error) { return 0, nil }); err == nil {
		t.Error("no goodput at any limit gave no error")
	}
}

func TestSweepOnNoisyCurves(t *testing.T) {
	const seeds, noise = 200, 0.04
	for _, tt := range []struct {
		name        string
		guess, knee int
		curve       func(n float64) float64 // at most 1
	}{
		{"two cores", 2, 2, func(n float64) float64 { return min(n/2, 1) }},
		{"plateau", 60, 57, func(n float64) float64 { return min(n/60, 1) }},
		{"peak", 30, 29, func(n float64) float64 { return min(n/30, 30/n) }},
		{"gain far out", 2, 185, func(n float64) float64 { return min(n/2, 1) * min(1, 0.8+n/1230) }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var goodput, trials, astray float64
			for seed := range uint64(seeds) {
				r := rand.New(rand.NewPCG(seed, 0))
				got, err := sweep(tt.guess, func(n int) (float64, error) {
					trials += 1.0 / seeds
					return tt.curve(float64(n)) * (1 + noise*r.NormFloat64()), nil
				})
				if err != nil {
					t.Fatal(err)
				}
				goodput += tt.curve(float64(got.Best)) / seeds
				if got.Knee >= 2*tt.knee || 2*got.Knee <= tt.knee {
					astray += 1.0 / seeds
				}
			}
			t.Logf("the best limit's goodput is %.3f, after %.1f trials; %.2f of knees are twofold out", goodput, trials, astray)
			if goodput < 0.98 || trials > 22 || astray > 0.2 {
				t.Fail()
			}
		})
	}
}
