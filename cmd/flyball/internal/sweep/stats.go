package sweep

import (
	"math"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
)

const confidence = 0.95

// A sample is the mean of some runs' figures. A single run has no error or margin.
type sample struct {
	mean   float64
	stdErr float64
	margin float64 // half the width of the confidence interval
	n      int
}

func summarize(runs []run, figure func(run) float64) sample {
	values := make([]float64, len(runs))
	for i, r := range runs {
		values[i] = figure(r)
	}
	summary := benchmath.AssumeNormal.Summary(benchmath.NewSample(values, &benchmath.DefaultThresholds), confidence)
	s := sample{mean: summary.Center, n: len(runs)}
	if s.n > 1 {
		s.stdErr, s.margin = stats.StdDev(values)/math.Sqrt(float64(s.n)), summary.Hi-summary.Center
	}
	return s
}

// An estimate is a figure and its 95% confidence interval.
type estimate struct {
	Value    float64     `json:"value"`
	Interval *[2]float64 `json:"interval"` // nil with a single run
}

func (s sample) estimate() estimate {
	e := estimate{Value: s.mean}
	if s.n > 1 {
		e.Interval = &[2]float64{max(s.mean-s.margin, 0), s.mean + s.margin}
	}
	return e
}

// ratio estimates a ÷ b. Their relative margins add in quadrature, on a log scale so
// that the interval stays positive.
func ratio(a, b sample) estimate {
	e := estimate{Value: a.mean / b.mean}
	if a.n > 1 && b.n > 1 {
		factor := math.Exp(math.Hypot(a.margin/a.mean, b.margin/b.mean))
		e.Interval = &[2]float64{e.Value / factor, e.Value * factor}
	}
	return e
}

// bounds returns the interval, or the value twice if there is none.
func (e estimate) bounds() (low, high float64) {
	if e.Interval == nil {
		return e.Value, e.Value
	}
	return e.Interval[0], e.Interval[1]
}
