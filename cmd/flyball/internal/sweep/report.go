package sweep

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
)

// version is that of the JSON. Fields may be added without raising it.
const version = 1

// A report is what a sweep found. Every format is made from it.
type report struct {
	Version int      `json:"version"`
	Command []string `json:"command"`
	Reach   reach    `json:"reach"`
	Cores   int      `json:"cores"`
	Partial bool     `json:"partial"`
	Verdict string   `json:"verdict"`
	Notes   []string `json:"notes"`
	Curves  []curve  `json:"curves"`
}

// A curve is the ladder at one GOMAXPROCS.
type curve struct {
	Procs    int       `json:"gomaxprocs,omitempty"`
	Best     int       `json:"best,omitempty"`
	Knee     int       `json:"knee,omitempty"`
	LowKnee  int       `json:"knee_at_least,omitempty"` // the smallest that noise does not rule out
	Points   []point   `json:"points"`
	Adaptive *point    `json:"adaptive,omitempty"`
	OfBest   *estimate `json:"adaptive_share,omitempty"` // its speed over the best count's
}

// A point has a score or a failure.
type point struct {
	Count int `json:"count,omitempty"`
	*Score
	Failure *failure `json:"failure,omitempty"`
	Runs    []run    `json:"runs,omitempty"` // those that succeeded
}

// A Score is the means of a setting's runs.
type Score struct {
	Seconds estimate `json:"seconds"`
	Speedup estimate `json:"speedup"`
	CPU     estimate `json:"cpu_seconds"`
	Memory  estimate `json:"peak_bytes"`
}

func (c curve) scored() bool { return c.Best > 0 }

// all returns the points, and then the adaptive one.
func (c curve) all() []point {
	if c.Adaptive == nil {
		return c.Points
	}
	return append(slices.Clone(c.Points), *c.Adaptive)
}

func (c curve) at(count int) point {
	return c.Points[slices.IndexFunc(c.Points, func(p point) bool { return p.Count == count })]
}

func (s *sweep) report(partial bool) *report {
	r := &report{Version: version, Command: s.words, Reach: s.reach, Cores: s.cores, Partial: partial}
	tried := slices.DeleteFunc(slices.Clone(s.cells), func(c *cell) bool { return c.failure == nil && len(c.runs) == 0 })
	slices.SortFunc(tried, func(a, b *cell) int { // the adaptive ones last
		return cmp.Or(cmp.Compare(min(b.count, 1), min(a.count, 1)), cmp.Compare(a.procs, b.procs), cmp.Compare(a.count, b.count))
	})
	var base *cell // of every speed-up, so that curves compare
	if i := slices.IndexFunc(tried, (*cell).scored); i >= 0 {
		base = tried[i]
	}
	for _, procs := range s.procs {
		if cells := slices.DeleteFunc(slices.Clone(tried), func(c *cell) bool { return c.procs != procs }); len(cells) > 0 {
			r.Curves = append(r.Curves, newCurve(cells, base))
		}
	}
	r.conclude(base)
	return r
}

func newCurve(cells []*cell, base *cell) curve {
	c := curve{Procs: cells[0].procs, Points: []point{}}
	var rungs []*cell
	for _, cell := range cells {
		p := newPoint(cell, base)
		if cell.count == adaptive {
			c.Adaptive = &p
			continue
		}
		c.Points = append(c.Points, p)
		if cell.scored() {
			rungs = append(rungs, cell)
		}
	}
	if len(rungs) == 0 {
		return c
	}
	best := slices.MinFunc(rungs, func(a, b *cell) int { return cmp.Compare(a.time().mean, b.time().mean) })
	c.Best = best.count
	// The best of several noisy means is a lucky one, so the knee is allowed a standard
	// error; but no more than the tolerance again, or noise would make a knee of any count.
	b := best.time()
	c.Knee = knee(rungs, b, func(t sample) float64 { return min(math.Hypot(t.stdErr, b.stdErr), tolerance*b.mean) })
	c.LowKnee = knee(rungs, b, func(t sample) float64 { return math.Hypot(t.margin, b.margin) })
	if last := cells[len(cells)-1]; last.count == adaptive && last.scored() {
		c.OfBest = new(ratio(best.time(), last.time()))
	}
	return c
}

// knee returns the smallest count that is within the tolerance of best, give or take noise.
func knee(rungs []*cell, best sample, noise func(sample) float64) int {
	return rungs[slices.IndexFunc(rungs, func(c *cell) bool {
		t := c.time()
		return t.mean <= best.mean*(1+tolerance)+noise(t)
	})].count
}

func newPoint(c, base *cell) point {
	p := point{Count: c.count, Failure: c.failure, Runs: c.runs}
	if !c.scored() {
		return p
	}
	p.Score = &Score{
		Seconds: c.time().estimate(),
		Speedup: ratio(base.time(), c.time()),
		CPU:     summarize(c.runs, func(r run) float64 { return r.CPU }).estimate(),
		Memory:  summarize(c.runs, func(r run) float64 { return float64(r.Memory) }).estimate(),
	}
	if c == base && p.Speedup.Interval != nil {
		p.Speedup.Interval = &[2]float64{1, 1}
	}
	return p
}

func (r *report) json() string {
	text, _ := json.MarshalIndent(r, "", "  ") // every time is positive, so every figure is finite
	return string(text) + "\n"
}
