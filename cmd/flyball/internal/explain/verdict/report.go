// Package verdict says what holds a program back, from the evidence on it.
package verdict

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Verdict names what holds a program back.
type Verdict string

// The verdicts.
const (
	CPUBound        Verdict = "cpu-bound"
	GCBound         Verdict = "gc-bound"
	Waiting         Verdict = "waiting"
	Threads         Verdict = "threads"
	Contended       Verdict = "contended"
	MemoryBound     Verdict = "memory-bound"
	DependencyBound Verdict = "dependency-bound"
	Starved         Verdict = "starved"
	Unknown         Verdict = "unknown"
)

// A Report is a verdict and its grounds. Its JSON is that of flyball explain --json.
type Report struct {
	Verdict    Verdict `json:"verdict"`
	Summary    string  `json:"summary"`
	Bottleneck string  `json:"bottleneck,omitempty"` // a stage's name, "source" or "consumer"

	Evidence []string `json:"evidence"`
	Try      []string `json:"try"`
	Notes    []string `json:"notes,omitempty"`

	Figures map[string]float64 `json:"figures"` // only those that were measured
	Sites   []Site             `json:"sites,omitempty"`
	Stages  []Stage            `json:"stages,omitempty"`
}

// A Site is a line of code at which goroutines waited.
type Site struct {
	What       string  `json:"what"`
	Function   string  `json:"function"`
	File       string  `json:"file"`
	Line       int     `json:"line"`
	Waits      int     `json:"waits"`
	Goroutines float64 `json:"goroutines"` // waiting there, on average
}

// A Stage is the shares of its time that a pipeline's stage spent in each state.
type Stage struct {
	Name    string  `json:"name"`
	Starved float64 `json:"starved"`
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
}

// Headline is the verdict in a sentence.
func (r Report) Headline() string { return fmt.Sprintf("%s: %s", r.Verdict, r.Summary) }

// Lines returns the figures, what to try, and any notes.
func (r Report) Lines() []string {
	lines := append([]string(nil), r.Evidence...)
	for _, s := range r.Try {
		lines = append(lines, "Try: "+s)
	}
	for _, s := range r.Notes {
		lines = append(lines, "Note: "+s)
	}
	return lines
}

func (r Report) String() string {
	return strings.Join(append([]string{r.Headline()}, r.Lines()...), "\n  ") + "\n"
}

func (r *Report) say(format string, args ...any) {
	r.Evidence = append(r.Evidence, fmt.Sprintf(format, args...))
}

func (r *Report) figure(name string, x float64) { r.Figures[name] = round(x) }

// conclude sets the verdict. It returns true, for the rule that found it to return.
func (r *Report) conclude(v Verdict, summary string, try ...string) bool {
	r.Verdict, r.Summary, r.Try = v, summary, try
	return true
}

// round keeps five figures of x, and makes 0 of what JSON can't hold.
func round(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	if math.Abs(x) >= 1e5 { // a count stays exact
		return math.Round(x)
	}
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.5g", x), 64)
	return x
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*min(1, max(0, share))) }

// amount writes a count or a mean of counts.
func amount(x float64) string {
	if x >= 10 {
		return fmt.Sprintf("%.0f", x)
	}
	if x < 0.1 {
		return fmt.Sprint(math.Round(100*x) / 100)
	}
	return fmt.Sprint(math.Round(10*x) / 10)
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return amount(seconds) + " s"
	case seconds >= 1e-3:
		return amount(seconds*1e3) + " ms"
	default:
		return amount(seconds*1e6) + " µs"
	}
}

func mebibytes(bytes float64) string { return amount(bytes/(1<<20)) + " MiB" }
