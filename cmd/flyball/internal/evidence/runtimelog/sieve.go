package runtimelog

import (
	"bytes"
	"io"
	"slices"
	"unicode"
)

var shapes = slices.Concat(schedLine.shapes(), gcLine.shapes(), []string{forcedLine})

const (
	// sure is how many bytes must fit a shape before they are surely the runtime's.
	// Fewer would take a program's own words for them.
	sure = 20

	// sureOfMore is the same for text that goes on with a line that is under way.
	sureOfMore = 8

	maxOpen = 8       // lines under way; more are from processes that died in mid-line
	maxText = 1 << 16 // bytes in one
)

// A Sieve parts the runtime's lines from the rest of standard error. The runtime
// writes a line in dozens of pieces, between which may come the program's own text
// or another such line, so the sieve follows each line's shape across writes.
type Sieve struct {
	Runtime func(line []byte)
	Program io.Writer

	open []partial // the newest first
}

// A partial is the start of a line of the runtime's.
type partial struct {
	text []byte
	rest []string // what is left of each shape that it fits
}

// extend returns l with as much of p as fits, and how much that is.
func (l partial) extend(p []byte) (partial, int) {
	rest, n := slices.Clone(l.rest), 0
	for ; n < len(p) && len(l.text)+n < maxText && rest[0] != ""; n++ {
		fit := rest[:0]
		for _, shape := range rest {
			if next, ok := step(shape, p[n]); ok {
				fit = append(fit, next)
			}
		}
		if len(fit) == 0 {
			break
		}
		rest = fit
	}
	return partial{append(l.text, p[:n]...), rest}, n
}

func step(shape string, b byte) (rest string, ok bool) {
	switch {
	case shape[0] == '#' && inNumber(b), shape[0] == '*' && ('0' <= b && b <= '9' || b == ' '):
		return shape, true
	case shape[0] == '#', shape[0] == '*':
		shape = shape[1:]
	}
	return shape[1:], shape[0] == b
}

func (l partial) complete() bool { return l.rest[0] == "" }

// claim takes the start of p if it is l's. Text that stops fitting was only l's if
// it has words, unlike a date, and the given length without a number at its end.
func (l partial) claim(p []byte, least int) (partial, int) {
	longer, n := l.extend(p)
	if n == len(p) || longer.complete() {
		return longer, n
	}
	n = len(bytes.TrimRight(p[:n], "0123456789."))
	if n < least || !bytes.ContainsFunc(p[:n], unicode.IsLetter) {
		return l, 0
	}
	return l.extend(p[:n])
}

// Write is exact if each p is one write of the process's, and otherwise errs only
// where the program wrote in the middle of a line.
func (s *Sieve) Write(p []byte) (int, error) {
	var own []byte
	for rest := p; len(rest) > 0; {
		n := s.take(rest, len(own) == 0 || own[len(own)-1] == '\n')
		if n == 0 {
			n = ownLength(rest)
			own = append(own, rest[:n]...)
		}
		rest = rest[n:]
	}
	if len(own) == 0 {
		return len(p), nil
	}
	_, err := s.Program.Write(own)
	return len(p), err
}

// take returns how much of the start of p is the runtime's.
func (s *Sieve) take(p []byte, fresh bool) int {
	if IsSample(p) || bytes.HasPrefix(p, []byte(gcStart)) || isForced(p) {
		if l, n := (partial{rest: shapes}).claim(p, sure); n >= sure || n > 0 && fresh {
			s.open = slices.Insert(s.open, 0, l)
			if len(s.open) > maxOpen {
				s.abandon(maxOpen)
			}
			s.finish(0)
			return n
		}
	}
	for i, l := range s.open {
		if longer, n := l.claim(p, sureOfMore); n > 0 {
			s.open[i] = longer
			s.finish(i)
			return n
		}
	}
	return 0
}

// isForced reports whether p begins with the whole of that line, which is too short
// to be sure of in part. Its newline may come in another write.
func isForced(p []byte) bool {
	return bytes.HasPrefix(p, []byte(forcedLine)) || string(p) == forcedLine[:len(forcedLine)-1]
}

func (s *Sieve) finish(i int) {
	if s.open[i].complete() {
		s.Runtime(s.open[i].text)
		s.open = slices.Delete(s.open, i, i+1)
	}
}

// Flush ends the input. Of any line under way, it gives back what may be the program's.
func (s *Sieve) Flush() { s.abandon(0) }

// abandon drops the open lines from i on, and gives back what may be the program's.
func (s *Sieve) abandon(i int) {
	for _, l := range slices.Backward(s.open[i:]) {
		if !bytes.ContainsAny(l.text, "=@") {
			_, _ = s.Program.Write(l.text) // the next write, if any, meets the same error
		}
	}
	s.open = s.open[:i]
}

// ownLength returns how far p is the program's text: to the end of the line, or to
// where one of the runtime's may start.
func ownLength(p []byte) int {
	if i := bytes.IndexByte(p, '\n'); i >= 0 {
		p = p[:i+1]
	}
	for _, start := range []string{schedStart, gcStart} {
		if i := bytes.Index(p[1:], []byte(start)); i >= 0 {
			p = p[:i+1]
		}
	}
	return len(p)
}
