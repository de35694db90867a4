package progress

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"
)

// A screen is where frames go. Errors in writing to it are no reason to stop a run.
type screen interface {
	show(frame) (next time.Duration)
	hide()
	restore()
	finish(frame)
}

// A log takes each frame as a line of plain text.
type log struct{ out io.Writer }

func (l log) show(f frame) time.Duration {
	fmt.Fprintln(l.out, f.render(math.MaxInt, style{unicode: UTF8Locale()}))
	return logPeriod
}

func (log) hide()            {}
func (log) restore()         {}
func (l log) finish(f frame) { l.show(f) }

// The line is drawn on the row below the cursor, which then goes back. So output
// that lacks a final newline is neither wiped nor split.
const (
	eraseBelow = "\x1b[J"
	// Scroll if this is the last row, save the cursor, go down, and turn wrapping
	// off in case the window has just shrunk.
	enterRow = "\x1bD\x1b[A" + "\x1b7" + "\x1b[B\r" + "\x1b[?7l"
	leaveRow = "\x1b[?7h" + "\x1b8"
)

// A terminal redraws one line.
type terminal struct {
	out   io.Writer
	width func() int // 0 while the terminal is not ours to draw on
	style style
	line  string // what is on it, unless hidden
}

func openTerminal(f *os.File) (*terminal, bool) {
	if f == nil || os.Getenv("TERM") == "dumb" {
		return nil, false
	}
	fd := int(f.Fd())
	if !term.IsTerminal(fd) {
		return nil, false
	}
	if err := enableEscapes(fd); err != nil {
		return nil, false
	}
	width := func() int {
		if inBackground(fd) {
			return 0
		}
		columns, _, _ := term.GetSize(fd)
		return cmp.Or(max(columns, 0), 80)
	}
	return &terminal{out: f, width: width, style: style{os.Getenv("NO_COLOR") == "", UTF8Locale()}}, true
}

func (t *terminal) show(f frame) time.Duration {
	if width := t.width(); width > 0 {
		t.line = f.render(width-1, t.style)
		t.write(eraseBelow + enterRow + t.line + leaveRow)
	} else {
		t.line = ""
	}
	return terminalPeriod
}

func (t *terminal) hide()    { t.write(eraseBelow) }
func (t *terminal) restore() { t.write(enterRow + t.line + leaveRow) }

func (t *terminal) finish(frame) {
	t.hide()
	t.line = ""
}

func (t *terminal) write(s string) {
	if t.line != "" {
		_, _ = io.WriteString(t.out, s)
	}
}

// UTF8Locale reports whether the user's locale says that text is shown as UTF-8.
func UTF8Locale() bool {
	locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return runtime.GOOS == "windows" || strings.Contains(locale, "UTF-8") || strings.Contains(locale, "UTF8")
}
