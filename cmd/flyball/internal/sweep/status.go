package sweep

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// A status shows progress: on a terminal as one line, and elsewhere as a line a run.
// Unlike package progress it draws only between runs, so that it takes no CPU from them.
type status struct {
	out        io.Writer
	live       bool
	line, last string
	shown      int // the width of what is on the terminal
}

func newStatus(f *os.File, quiet bool) *status {
	if quiet {
		return &status{out: io.Discard}
	}
	return &status{out: f, live: term.IsTerminal(int(f.Fd()))}
}

func (s *status) begin(line string) {
	s.line = line
	if s.live {
		s.clear()
		s.shown, _ = fmt.Fprint(s.out, "running ", line, s.last)
	}
}

func (s *status) end(r run) {
	outcome := seconds(r.Seconds)
	if r.failure != nil {
		outcome = r.failure.Message
	}
	if s.live && r.failure == nil {
		s.last = "  (the last took " + outcome + ")"
		return
	}
	s.say(s.line + "  " + outcome)
}

// say writes a line that stays.
func (s *status) say(line string) {
	s.clear()
	fmt.Fprintln(s.out, line)
}

func (s *status) clear() {
	if s.shown > 0 {
		fmt.Fprintf(s.out, "\r%*s\r", s.shown+len("^C"), "")
		s.shown = 0
	}
}
