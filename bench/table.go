package main

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// A table is rows of cells, the first row its header.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// String returns Markdown, padded so that it reads in a terminal too.
func (t *table) String() string {
	widths := make([]int, len((*t)[0]))
	for _, row := range *t {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	line := func(row []string) {
		for i, cell := range row {
			fmt.Fprintf(&b, "| %-*s ", widths[i], cell)
		}
		b.WriteString("|\n")
	}
	line((*t)[0])
	line(collect(widths, func(w int) string { return strings.Repeat("-", w) }))
	for _, row := range (*t)[1:] {
		line(row)
	}
	return b.String()
}

// number formats x, or a dash where there is no value.
func number(format string, x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func twoPlaces(x float64) string { return number("%.2f", x) }

func mebibytes(bytes float64) string { return number("%.0f MiB", bytes/(1<<20)) }
