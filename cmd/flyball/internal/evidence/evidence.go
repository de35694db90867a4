// Package evidence reads recordings, schedtrace and gctrace logs, and execution
// traces into totals whose size does not depend on the input's. It judges nothing.
package evidence

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/plot"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// Evidence is the sum of what has been read. The zero value is ready.
type Evidence struct {
	// Began is the time that a recording's plots count from: its first line, if not set.
	Began time.Time

	Logged, Traced, Recorded Runtime // as each kind of source saw it

	Sites    []*Site    // from traces
	Limiters []*Limiter // from recordings
	Stages   []*Stage

	Lines, Dropped int // of recordings: read, and never written because the disk was slow

	Processes int      // that were seen to start in logs
	Notes     []string // on what could not be read

	plot      plot.Plot
	log       logReader
	recording recordingReader
	sites     map[place]*Site
}

// A Runtime is what one kind of source shows of a program's scheduler and collector.
type Runtime struct {
	Span Span // of the scheduler's figures

	Procs   Mean // GOMAXPROCS, or the cores that a recording's work could use
	Busy    Mean // the share of them in use
	Alone   Mean // the share of the time with just one of several in use
	Queue   Mean // goroutines that are ready and have no processor
	Blocked Mean // threads in blocking calls
	Threads Mean

	Collector Collector
}

// A Collector is the work of the garbage collector.
type Collector struct {
	Span           Span
	Share          Mean // of all processors' time, leaving out marking on idle ones
	Cycles, Forced int
	Live, Goal     Mean // bytes
}

// A Mean is a weighted mean, and the largest of its values.
type Mean struct {
	N                 int
	Sum, Weight, Peak float64
}

// Add counts x for a weight, such as the time that it held for.
func (m *Mean) Add(x, weight float64) {
	m.N, m.Sum, m.Weight, m.Peak = m.N+1, m.Sum+x*weight, m.Weight+weight, max(m.Peak, x)
}

// Value is 0 if nothing was added.
func (m Mean) Value() float64 {
	if m.Weight <= 0 {
		return 0
	}
	return m.Sum / m.Weight
}

// A Span is the least stretch of time that holds some instants.
type Span struct {
	from, until float64
	set         bool
}

// Add widens s to hold a time in seconds.
func (s *Span) Add(at float64) {
	if !s.set {
		*s = Span{at, at, true}
	}
	s.from, s.until = min(s.from, at), max(s.until, at)
}

// Seconds is its length.
func (s Span) Seconds() float64 { return s.until - s.from }

// Timeline returns everything that was read, on one time axis.
func (e *Evidence) Timeline() page.Timeline { return e.plot.Timeline() }

// maxNotes keeps the notes on thousands of bad files from burying the verdict.
const maxNotes = 8

// Note adds to Notes, once.
func (e *Evidence) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(e.Notes) < maxNotes && !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}

// label makes a text from the input short, and safe to print on a terminal.
func label(s string) string {
	const most = 160
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s))
}

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
