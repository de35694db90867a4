package sweep

import "math"

// A sample is the mean of some runs' figures.
type sample struct {
	mean   float64
	stdErr float64 // 0 for a single run
	n      int
}

func measure(runs []run, figure func(run) float64) sample {
	s, n := sample{n: len(runs)}, float64(len(runs))
	for _, r := range runs {
		s.mean += figure(r) / n
	}
	squares := 0.0
	for _, r := range runs {
		squares += math.Pow(figure(r)-s.mean, 2)
	}
	if s.n > 1 {
		s.stdErr = math.Sqrt(squares / (n - 1) / n)
	}
	return s
}

// margin is half the width of the mean's 95% confidence interval, or 0 for a single run.
func (s sample) margin() float64 { return student(s.n-1) * s.stdErr }

// student returns the 97.5th percentile of Student's t distribution.
func student(freedom int) float64 {
	if table := []float64{0, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365}; freedom < len(table) {
		return table[freedom]
	}
	v := float64(freedom)
	return 1.96 + 2.372/v + 2.823/(v*v) + 2.556/(v*v*v) // the series in 1/v about the normal
}

// An estimate is a figure and its 95% confidence interval.
type estimate struct {
	Value    float64     `json:"value"`
	Interval *[2]float64 `json:"interval"` // nil with a single run
}

func (s sample) estimate() estimate {
	e := estimate{Value: s.mean}
	if s.n > 1 {
		e.Interval = &[2]float64{max(s.mean-s.margin(), 0), s.mean + s.margin()}
	}
	return e
}

// ratio estimates a ÷ b. Their relative margins add in quadrature, on a log scale so
// that the interval stays positive.
func ratio(a, b sample) estimate {
	e := estimate{Value: a.mean / b.mean}
	if a.n > 1 && b.n > 1 {
		factor := math.Exp(math.Hypot(a.margin()/a.mean, b.margin()/b.mean))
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
