package watch

import (
	"bytes"
	"io"
	"slices"
	"unicode"
)

// The shapes of the runtime's lines in Go 1.17 to 1.26. # is a number, and * a list of them.
var shapes = slices.Concat(
	product([]string{"SCHED #ms: gomaxprocs=# idleprocs=# threads=# spinningthreads=#"}, []string{"", " needspinning=#"},
		[]string{" idlethreads=# runqueue=# [*]"}, []string{"\n", " schedticks=[*]\n"}),
	product([]string{"gc # @#s #%"}, []string{"", " (checking for goroutine leaks)"},
		[]string{": #+#+# ms clock, #+#/#/#+# ms cpu, #->#-># MB, # MB goal, "}, []string{"", "# MB stacks, # MB globals, "},
		[]string{"# P\n", "# P (forced)\n"}),
	[]string{"GC forced\n"}, // after two minutes with no collection
)

func product(parts ...[]string) []string {
	all := []string{""}
	for _, choices := range parts {
		var longer []string
		for _, head := range all {
			for _, c := range choices {
				longer = append(longer, head+c)
			}
		}
		all = longer
	}
	return all
}

const (
	// sure is how many bytes must fit a shape before they are surely the runtime's.
	// Fewer would take a program's own words for them.
	sure = 20

	maxOpen = 8       // lines under way; more are from processes that died in mid-line
	maxText = 1 << 16 // bytes in one
)

// A sieve parts the runtime's lines from the rest of standard error. The runtime
// writes a line in dozens of pieces, between which may come the program's own text
// or another such line, so the sieve follows each line's shape across writes.
type sieve struct {
	runtime func(line []byte)
	program io.Writer
	open    []partial // the newest first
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
	digit := '0' <= b && b <= '9'
	switch {
	case shape[0] == '#' && (digit || b == '.'), shape[0] == '*' && (digit || b == ' '):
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
	if n = len(bytes.TrimRight(p[:n], "0123456789.")); n < least || !bytes.ContainsFunc(p[:n], unicode.IsLetter) {
		return l, 0
	}
	return l.extend(p[:n])
}

// Write is exact if each p is one write of the process's, and otherwise errs only
// where the program wrote in the middle of a line.
func (s *sieve) Write(p []byte) (int, error) {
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
	_, err := s.program.Write(own)
	return len(p), err
}

// take returns how much of the start of p is the runtime's.
func (s *sieve) take(p []byte, fresh bool) int {
	if bytes.HasPrefix(p, []byte("SCHED ")) || bytes.HasPrefix(p, []byte("gc ")) || isForced(p) {
		if l, n := (partial{rest: shapes}).claim(p, sure); n >= sure || n > 0 && fresh {
			if s.open = slices.Insert(s.open, 0, l); len(s.open) > maxOpen {
				s.abandon(maxOpen)
			}
			s.finish(0)
			return n
		}
	}
	for i, l := range s.open {
		if longer, n := l.claim(p, 8); n > 0 {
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
	return bytes.HasPrefix(p, []byte("GC forced\n")) || string(p) == "GC forced"
}

func (s *sieve) finish(i int) {
	if s.open[i].complete() {
		s.runtime(s.open[i].text)
		s.open = slices.Delete(s.open, i, i+1)
	}
}

// abandon drops the open lines from i on, and gives back what may be the program's.
func (s *sieve) abandon(i int) {
	for _, l := range slices.Backward(s.open[i:]) {
		if !bytes.ContainsAny(l.text, "=@") {
			_, _ = s.program.Write(l.text) // the next write, if any, meets the same error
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
	for _, start := range []string{"SCHED ", "gc "} {
		if i := bytes.Index(p[1:], []byte(start)); i >= 0 {
			p = p[:i+1]
		}
	}
	return len(p)
}
