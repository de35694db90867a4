package shell

import (
	"math"
	"testing"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
)

func TestValues(t *testing.T) {
	for s, want := range map[string]int{"4": 4, "0": proc.MostJobs, "200%": 16, "1%": 1, "+2": 10, "-1": 7, "-9": 1, "x": 0, "-5%": 0} {
		if got, err := parseJobs(s, 8); got != want || (err != nil) != (want == 0) {
			t.Errorf("-j %s gave %d, %v", s, got, err)
		}
	}
	for s, want := range map[string]time.Duration{".5": time.Second / 2, "1d1H1m1": 25*time.Hour + 61*time.Second, "2ms": 2e6, "": 0, "1auto": 0, "999999d": 0} {
		if got, err := parseDuration(s); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v", s, got, err)
		}
	}
}

func TestSlowdownIsAboveOne(t *testing.T) {
	for s, want := range map[string]float64{"1.5": 1.5, "10": 10, "inf": math.Inf(1), "1": 0, "0.5": 0, "0": 0, "-2": 0, "nan": 0, "50%": 0, "": 0} {
		if got, err := ParseSlowdown(s); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %v, %v", s, got, err)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, s := range []string{"1.5m", "+3", "20%"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if n, err := parseJobs(s, 4); err == nil && (n < 1 || n > proc.MostJobs) {
			t.Errorf("%d jobs", n)
		}
		if d, _ := parseDuration(s); d < 0 {
			t.Errorf("a time of %v", d)
		}
	})
}
