package rate

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

var _ pflag.Value = new(Rate)

func TestParse(t *testing.T) {
	for s, want := range map[string]Rate{
		"10/s": {10, time.Second}, "600/min": {600, time.Minute}, "600/m": {600, time.Minute},
		"5000/h": {5000, time.Hour}, "100/10s": {100, 10 * time.Second}, ".5/s": {0.5, time.Second},
		"1/250ms": {1, 250 * time.Millisecond}, "9 / 1.5 Hours": {9, 90 * time.Minute}, "7/day": {7, day},
	} {
		if got, err := Parse(s); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v; want %v", s, got, err, want)
		}
	}
	for s, want := range map[string]string{
		"": "not a rate", "10": "not a rate", "10/": "not a rate", "/s": "not a rate", "-1/s": "not a rate",
		"1,000/h": "not a rate", "10/5": "not a rate", "NaN/s": "not a rate", "1/week": "unknown unit",
		"0/s": "never start", "1/0s": "from 1ms", "9/400d": "from 1ms", "2000000/s": "a million", "0.001/day": "one a year",
	} {
		if _, err := Parse(s); err == nil || !strings.Contains(err.Error(), `"`+s+`"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): error %v; want one that names it and says %q", s, err, want)
		}
	}
}

func TestInterval(t *testing.T) {
	for r, want := range map[Rate]time.Duration{{}: 0, {600, time.Minute}: 100 * time.Millisecond, {0.5, time.Second}: 2 * time.Second} {
		if got := r.Interval(); got != want {
			t.Errorf("%v has an interval of %v; want %v", r, got, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, s := range []string{"10/s", "0.5/min", "100/10s", "3/1.0007ms", "1/365d"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var first, second Rate
		if first.Set(s) != nil {
			return
		}
		if err := second.Set(first.String()); err != nil || first != second || first.Interval() <= 0 {
			t.Errorf("%q is %#v, written as %v, read back as %#v, %v", s, first, first, second, err)
		}
	})
}
