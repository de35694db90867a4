package sweep

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// plotWidth keeps a table within 80 columns.
const plotWidth = 14

// text is a table for each curve, with a bar for each speed-up, and the findings.
func (r *report) text(unicode bool) string {
	highest := 0.0
	for _, c := range r.Curves {
		for _, p := range c.all() {
			if p.Score != nil {
				highest = max(highest, p.Speedup.Value)
			}
		}
	}
	var out strings.Builder
	for _, c := range r.Curves {
		if c.Procs > 0 {
			fmt.Fprintf(&out, "GOMAXPROCS=%d\n", c.Procs)
		}
		fmt.Fprintln(&out, c.table(highest, unicode))
	}
	fmt.Fprintln(&out, r.Verdict)
	for _, note := range r.Notes {
		fmt.Fprintln(&out, note)
	}
	return out.String()
}

// table has a row for each point, whose bar is full at a speed-up of highest.
func (c curve) table(highest float64, unicode bool) string {
	var aligned, out strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 0, ' ', tabwriter.AlignRight)
	row := func(cells []string, end string) { fmt.Fprintf(w, "%s  \t%s\n", strings.Join(cells, "  \t"), end) }
	row(header(), "")
	for _, p := range c.all() {
		if p.Score == nil {
			row([]string{p.name(), "", "", "", ""}, "") // a shorter row would end the columns
		} else {
			row(p.columns(), bar(p.Speedup.Value/highest, unicode)+c.mark(p))
		}
	}
	_ = w.Flush() // a Builder can't fail
	lines := strings.Split(aligned.String(), "\n")
	fmt.Fprintln(&out, strings.TrimRight(lines[0], " "))
	for i, p := range c.all() {
		line := strings.TrimRight(lines[i+1], " ")
		if p.Score == nil {
			line += "  " + p.Failure.Message
		}
		fmt.Fprintln(&out, line)
	}
	return out.String()
}

func header() []string { return []string{"n", "time", "speed-up", "CPU", "memory"} }

func (p point) name() string {
	if p.Count == adaptive {
		return "adaptive"
	}
	return strconv.Itoa(p.Count)
}

func (p point) columns() []string {
	return []string{
		p.name(),
		seconds(p.Seconds.Value) + p.Seconds.spread(),
		figures(p.Speedup.Value) + "×" + p.Speedup.spread(),
		seconds(p.CPU.Value) + p.CPU.spread(),
		formatBytes(p.Memory.Value) + p.Memory.spread(),
	}
}

func (c curve) mark(p point) string {
	switch {
	case c.Knee > 0 && p.Count == c.Knee:
		return " knee"
	case c.Knee > 0 && p.Count == c.Best:
		return " best"
	}
	return ""
}

// spread is the interval's greater side as a percentage, padded so that the values
// before it line up.
func (e estimate) spread() string {
	if e.Interval == nil {
		return ""
	}
	percent := ""
	if e.Value > 0 {
		percent = fmt.Sprintf("±%.0f%%", 100*(e.Interval[1]/e.Value-1))
	}
	return fmt.Sprintf(" %-4s", percent)
}

func bar(share float64, unicode bool) string {
	if !unicode {
		return strings.Repeat("#", max(1, int(math.Round(share*plotWidth))))
	}
	eighths := max(1, int(math.Round(share*plotWidth*8)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// figures writes three of them, or all of a larger whole number.
func figures(x float64) string {
	places := 0
	for limit := 99.95; x < limit && places < 2; limit /= 10 {
		places++
	}
	return strconv.FormatFloat(x, 'f', places, 64)
}

func seconds(s float64) string {
	if s < 0.9995 {
		return figures(s*1000) + "ms"
	}
	return figures(s) + "s"
}

func formatBytes(n float64) string {
	switch {
	case n == 0: // too brief and small to be seen
		return "-"
	case n >= 1000<<20:
		return figures(n/(1<<30)) + "GiB"
	}
	return figures(n/(1<<20)) + "MiB"
}

// commandLine joins words on one line, quoting those that would be misread.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w
		if w == "" || strings.ContainsFunc(w, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			quoted[i] = strconv.Quote(w)
		}
	}
	return strings.Join(quoted, " ")
}
