package shell

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// Into makes a flag's setter out of a parser.
func Into[T any](v *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*v, err = parse(s)
		return err
	}
}

// AtLeast parses a count, which may have a unit such as k.
func AtLeast(least int64) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := size.Parse(s)
		if err != nil || n < least || n > math.MaxInt32 {
			return 0, fmt.Errorf("want a number from %d to %d", least, math.MaxInt32)
		}
		return int(n), nil
	}
}

// ParseSlowdown parses the factor of --max-slowdown.
func ParseSlowdown(s string) (float64, error) {
	factor, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(factor) || factor <= 1 {
		return 0, errors.New("want a factor above 1, such as 1.5, or inf for no bound")
	}
	return factor, nil
}

// ParseVariable parses the name of a variable of the environment.
func ParseVariable(s string) (string, error) {
	if s == "" || strings.Contains(s, "=") {
		return "", fmt.Errorf("%q can't be the name of a variable", s)
	}
	return s, nil
}

// ParseLoad parses the number of --load, which is written as that of -j, or with a fraction.
func ParseLoad(s string) (int, error) {
	if n, err := strconv.ParseFloat(s, 64); err == nil && n > 0 && s[0] != '+' {
		return int(min(math.Ceil(n), proc.MostJobs)), nil
	}
	return parseJobs(s, runtime.NumCPU())
}

var jobsForm = regexp.MustCompile(`^(?:([-+]?)([0-9]{1,9})|([0-9]{1,9}(?:\.[0-9]+)?)%)$`)

func parseJobs(s string, cpus int) (int, error) {
	m := jobsForm.FindStringSubmatch(s)
	if m == nil {
		return 0, errors.New("want N, N%, +N or -N; a file that holds the number is not supported")
	}
	n, _ := strconv.ParseFloat(m[1]+m[2]+m[3], 64)
	switch {
	case m[3] != "":
		n = math.Ceil(n * float64(cpus) / 100)
	case m[1] != "":
		n += float64(cpus)
	case n == 0:
		n = proc.MostJobs
	}
	return int(max(1, min(n, proc.MostJobs))), nil
}

var (
	durationTerm = regexp.MustCompile(`^([0-9]+\.?[0-9]*|\.[0-9]+)(ms|[smhd]|$)`)
	seconds      = map[string]float64{"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
)

func parseDuration(s string) (time.Duration, error) {
	var total float64
	for rest := strings.ToLower(s); rest != "" || s == ""; {
		m := durationTerm.FindStringSubmatch(rest)
		if m == nil {
			return 0, errors.New("want seconds, or a time such as 1m30s; N% and auto are not supported")
		}
		n, _ := strconv.ParseFloat(m[1], 64) // at worst infinite
		total, rest = total+n*seconds[m[2]], rest[len(m[0]):]
	}
	if total*float64(time.Second) >= math.MaxInt64 {
		return 0, errors.New("it is too long")
	}
	return time.Duration(math.Round(total * float64(time.Second))), nil
}

func parseCodes(s string) (codes []int, err error) {
	for field := range strings.SplitSeq(s, ",") {
		code, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || code < 1 || code > 255 {
			return nil, errors.New("want exit codes from 1 to 255, with commas between")
		}
		codes = append(codes, code)
	}
	return codes, nil
}
