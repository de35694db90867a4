package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flyball-go/flyball"
)

const (
	// The graph has a cell for each of the latest frames.
	graphCells = 16
	// The rate is taken over at least this long, and this many jobs for each slot.
	// More is steadier, and follows a change later.
	rateSpan   = 3 * time.Second
	rateRounds = 4
)

// A meter remembers enough of a run to give its recent rate and limits.
type meter struct {
	from, next mark // the rate is measured since from, which next will replace
	limits     []int
}

type mark struct {
	at   time.Time
	done int64
}

func newMeter(now time.Time) meter { return meter{from: mark{at: now}, next: mark{at: now}} }

func (m *meter) observe(now time.Time, done, total int64, s flyball.Stats) frame {
	if now.Sub(m.next.at) >= rateSpan && done-m.next.done >= rateRounds*int64(s.InFlight+1) {
		m.from, m.next = m.next, mark{now, done}
	}
	m.limits = append(m.limits[max(len(m.limits)+1-graphCells, 0):], s.Limit)
	f := frame{done: done, total: total, limits: m.limits, reason: s.Reason}
	if span := now.Sub(m.from.at); span > 0 {
		f.rate = float64(done-m.from.done) / span.Seconds()
	}
	return f
}

// A frame is what the line says at one moment.
type frame struct {
	done, total int64
	rate        float64
	limits      []int // the last is the present one
	reason      string
}

// A style is what a screen can show.
type style struct{ colour, unicode bool }

// render fits f into width columns, by cutting from the right.
func (f frame) render(width int, s style) string {
	const gap, plain, bold, dim, cyan = "  ", "", "1", "2", "36"
	parts := []struct{ text, colour string }{
		{f.count(), bold},
		{f.speed(), plain},
		{f.timeLeft(), plain},
		{fmt.Sprint("limit ", f.limits[len(f.limits)-1]), plain},
		{graph(f.limits, s), cyan},
		{f.reason, dim},
	}
	var shown []string
	for i, p := range parts {
		if p.text == "" {
			continue
		}
		if utf8.RuneCountInString(p.text) > width {
			if i < len(parts)-1 || width < 8 { // half a reason is of use, and half a number is not
				break
			}
			p.text = string([]rune(p.text)[:width-3]) + "..."
		}
		width -= utf8.RuneCountInString(p.text) + len(gap)
		if s.colour && p.colour != plain {
			p.text = "\x1b[" + p.colour + "m" + p.text + "\x1b[m"
		}
		shown = append(shown, p.text)
	}
	return strings.Join(shown, gap)
}

func (f frame) count() string {
	if f.total > 0 {
		return fmt.Sprintf("%d/%d", f.done, f.total)
	}
	return fmt.Sprint(f.done, " done")
}

func (f frame) speed() string {
	switch {
	case f.rate <= 0:
		return ""
	case f.rate >= 10:
		return fmt.Sprintf("%.0f/s", f.rate)
	case f.rate >= 1:
		return fmt.Sprintf("%.1f/s", f.rate)
	case f.rate >= 1.0/60:
		return fmt.Sprintf("%.1f/min", f.rate*60)
	}
	return fmt.Sprintf("%.1f/h", f.rate*3600)
}

func (f frame) timeLeft() string {
	if f.done >= f.total || f.rate <= 0 {
		return ""
	}
	s := int64(float64(f.total-f.done)/f.rate + 0.999)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds left", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds left", s/60, s%60)
	}
	return fmt.Sprintf("%dh%02dm left", s/3600, s/60%60)
}

// graph draws limits on a scale from zero to the highest of them.
func graph(limits []int, s style) string {
	levels := []rune("_.-=#")
	if s.unicode {
		levels = []rune("▁▂▃▄▅▆▇")
	}
	top := max(slices.Max(limits), 1)
	cells := make([]rune, len(limits))
	for i, n := range limits {
		cells[i] = levels[int64(n)*int64(len(levels)-1)/int64(top)]
	}
	return string(cells)
}
