// Package runtimelog knows the lines that the Go runtime writes under
// GODEBUG=schedtrace and gctrace. One grammar serves both to read their figures and
// to sift them from a program's own output.
package runtimelog

import (
	"bytes"
	"strconv"
	"strings"
)

// A grammar is the shape of a line, in parts. In a part, # is a number and * a list
// of them. A part that starts with ? is not in every line, or every version of Go.
type grammar []string

const (
	schedStart = "SCHED "
	gcStart    = "gc "
	queueStart = "runqsize="
	queueShape = queueStart + "# gfreecnt=" // in the line that scheddetail adds for each processor
	forcedLine = "GC forced\n"              // after two minutes with no collection
)

// These are the lines of Go 1.17 to 1.26, as schedtrace in runtime/proc.go and
// gcMarkTermination in runtime/mgc.go write them.
var (
	schedLine = grammar{
		schedStart + "#ms: gomaxprocs=# idleprocs=# threads=# spinningthreads=#",
		"? needspinning=#",
		" idlethreads=# runqueue=#",
		" [*]",
		"? schedticks=[*]",
	}
	gcLine = grammar{
		gcStart + "# @#s #%",
		"? (checking for goroutine leaks)",
		": #+#+# ms clock, #+#/#/#+# ms cpu, #->#-># MB, # MB goal, ",
		"?# MB stacks, # MB globals, ",
		"# P",
		"? (forced)",
	}
)

// How many figures scan finds in a whole line of each kind.
const schedFigures, gcFigures = 10, 19

// maxDigits is the most that a float64 holds exactly. Longer numbers are damage.
const maxDigits = 15

// shapes returns every whole line that g allows, with its newline.
func (g grammar) shapes() []string {
	if len(g) == 0 {
		return []string{"\n"}
	}
	part, optional := strings.CutPrefix(g[0], "?")
	var all []string
	for _, tail := range g[1:].shapes() {
		all = append(all, part+tail)
		if optional {
			all = append(all, tail)
		}
	}
	return all
}

// scan reads text up to the first required part that does not fit. It appends each
// number and each list's sum to figures, but for an optional part only 1 if it is
// there and 0 if not, so that a figure has the same place in every version's line.
func (g grammar) scan(text []byte, figures []float64) (_ []float64, rest []byte) {
	for _, part := range g {
		shape, optional := strings.CutPrefix(part, "?")
		more, after, ok := match(shape, text, figures)
		switch {
		case optional && ok:
			figures, text = append(figures, 1), after
		case optional:
			figures = append(figures, 0)
		case ok:
			figures, text = more, after
		default:
			return figures, text
		}
	}
	return figures, text
}

// match reads one part from the start of text. A regular expression takes ten times as long.
func match(shape string, text []byte, figures []float64) (_ []float64, rest []byte, ok bool) {
	for i := range len(shape) {
		var x float64
		switch b := shape[i]; {
		case b == '#':
			x, text, ok = number(text)
			if !ok {
				return nil, nil, false
			}
			figures = append(figures, x)
		case b == '*':
			x, text = sum(text)
			figures = append(figures, x)
		case len(text) > 0 && text[0] == b:
			text = text[1:]
		default:
			return nil, nil, false
		}
	}
	return figures, text, true
}

// number reads digits with an optional fraction.
func number(text []byte) (x float64, rest []byte, ok bool) {
	n := 0
	for n < len(text) && inNumber(text[n]) {
		n++
	}
	if n == 0 || n > maxDigits {
		return 0, text, false
	}
	x, err := strconv.ParseFloat(string(text[:n]), 64)
	return x, text[n:], err == nil
}

// sum reads numbers and the spaces around them.
func sum(text []byte) (total float64, rest []byte) {
	for {
		text = bytes.TrimLeft(text, " ")
		x, after, ok := number(text)
		if !ok {
			return total, text
		}
		total, text = total+x, after
	}
}

func inNumber(b byte) bool { return '0' <= b && b <= '9' || b == '.' }
