// Package rate reads the value of --rate: so many starts in so much time.
package rate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// The time from one start to the next must be within these, which keeps sums of such times far from overflow.
const (
	minInterval = time.Microsecond
	maxInterval = 365 * day
)

var units = map[string]time.Duration{
	"ms": time.Millisecond,
	"s":  time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day,
}

// A Rate is N starts in the time Per. It can be the value of a flag. The zero Rate is no limit.
type Rate struct {
	N   float64
	Per time.Duration
}

// Parse reads a rate such as 10/s, 0.5/s, 600/min, 5000/h, 1000/day or 100/10s.
func Parse(s string) (Rate, error) {
	// Compiled here, so that a run that gives no rate does not pay for it.
	form := regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?/ ?(\d+\.?\d*|\.\d+)? ?([a-z]+)$`)
	m := form.FindStringSubmatch(strings.ToLower(strings.TrimSpace(s)))
	if m == nil {
		return Rate{}, fmt.Errorf("%q is not a rate such as 10/s, 600/min or 100/10s", s)
	}
	unit, ok := units[m[3]]
	if !ok {
		return Rate{}, fmt.Errorf("the rate %q has an unknown unit: use ms, s, min, h or day", s)
	}
	// The form lets only numbers through, and one that is too large is read as infinite.
	n, _ := strconv.ParseFloat(m[1], 64)
	per := float64(unit)
	if m[2] != "" {
		count, _ := strconv.ParseFloat(m[2], 64)
		per *= count
	}
	if n == 0 {
		return Rate{}, fmt.Errorf("the rate %q would never start anything", s)
	}
	if per < float64(time.Millisecond) || per > float64(maxInterval) {
		return Rate{}, fmt.Errorf("the time in the rate %q must be from 1ms to 365 days", s)
	}
	r := Rate{N: n, Per: time.Duration(per).Round(time.Microsecond)}
	if interval := float64(r.Per) / n; interval < float64(minInterval) || interval > float64(maxInterval) {
		return Rate{}, fmt.Errorf("the rate %q must be from one a year to a million a second", s)
	}
	return r, nil
}

// Interval is the time from one start to the next, or 0 for no limit.
func (r Rate) Interval() time.Duration {
	if r.N == 0 {
		return 0
	}
	return time.Duration(float64(r.Per) / r.N)
}

// Set is [Parse], for pflag.
func (r *Rate) Set(s string) error {
	parsed, err := Parse(s)
	if err == nil {
		*r = parsed
	}
	return err
}

// Type names the value in a page of help.
func (Rate) Type() string { return "N/UNIT" }

// String writes r as Parse reads it, and no limit as nothing.
func (r Rate) String() string {
	if r.N == 0 {
		return ""
	}
	n := strconv.FormatFloat(r.N, 'f', -1, 64)
	for _, unit := range []string{"s", "min", "h", "day"} {
		if r.Per == units[unit] {
			return n + "/" + unit
		}
	}
	return n + "/" + strconv.FormatFloat(float64(r.Per.Microseconds())/1e6, 'f', -1, 64) + "s"
}
