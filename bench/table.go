package main

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"text/tabwriter"
)

// A table is rows of cells, the first row its header.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// String returns Markdown, padded so that it reads in a terminal too.
func (t *table) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 1, ' ', 0)
	for _, row := range *t {
		fmt.Fprintf(w, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	w.Flush()
	header, body, _ := strings.Cut(b.String(), "\n")
	return header + "\n" + notABar.ReplaceAllString(header, "-") + "\n" + body
}

var notABar = regexp.MustCompile(`[^|]`)

func (t *table) print(title string) { fmt.Printf("\n## %s\n\n%v", title, t) }

// number formats x, or a dash where there is no value.
func number(format string, x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func twoPlaces(x float64) string { return number("%.2f", x) }

// nanoseconds formats a time to three figures.
func nanoseconds(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 999.5 {
			return fmt.Sprintf("%.3g %s", ns, unit)
		}
		ns /= 1000
	}
	return number("%.3g s", ns)
}

func mebibytes(bytes float64) string { return number("%.0f MiB", bytes/(1<<20)) }
