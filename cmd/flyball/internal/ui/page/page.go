// Package page writes the page behind --html: one file that works offline, with
// speed-up curves and panels on a shared time axis. Every string is shown as text.
package page

// A Page is a finding and the charts behind it. Any part may be left empty.
type Page struct {
	Title     string     `json:"-"` // what was examined: a command, or files
	Verdict   string     `json:"-"` // the headline
	Lines     []string   `json:"-"` // the figures behind it, and what to try
	Table     [][]string `json:"-"` // the first row is the header
	Curves    []Curve    `json:"curves"`
	Timelines []Timeline `json:"timelines"`
}

// A Curve is speed-up against a count of goroutines. A page's curves share a chart.
type Curve struct {
	Name     string  `json:"name"`
	Points   []Point `json:"points"`   // by rising Count
	Knee     int     `json:"knee"`     // the Count to mark, or 0
	Adaptive *Point  `json:"adaptive"` // drawn as a level; its Count is unused
}

// A Point is a speed-up and its confidence interval, NaN where there is none.
type Point struct {
	Count     int
	Speedup   float64
	Low, High float64
}

// A Timeline is a stack of panels that share a time axis, a cursor and a zoom.
type Timeline struct {
	Title  string  `json:"title"`
	Panels []Panel `json:"panels"`
}

// A Panel is a chart of series in one unit. One with no samples is left out.
type Panel struct {
	Title  string   `json:"title"`
	Unit   Unit     `json:"unit"`
	Series []Series `json:"series"`
}

// A Unit says how a panel's values are written.
type Unit string

// The units.
const (
	Count     Unit = ""
	PerSecond Unit = "rate"
	Seconds   Unit = "seconds"
	Bytes     Unit = "bytes"
	Share     Unit = "share" // 1 is written as 100%
)

// A Series has its own sample times. Each sample adds up to 20 bytes to the page,
// and each distinct note its length, so the caller thins long series.
type Series struct {
	Name   string
	Style  Style
	Times  []float64 // seconds since the timeline began, never falling
	Values []float64 // one for each time; NaN leaves a gap
	Notes  []string  // none, or one for each time: shown on hover, such as a decision's reason

	Moves    []Move // listed under the panel; they are not thinned with the samples
	Unlisted int    // how many later moves there were

	// Series of one Group, such as a limiter's name, have one colour throughout a
	// timeline. The others are coloured in order within their panel.
	Group string
}

// A Move is a change of a limit.
type Move struct {
	Time   float64 `json:"time"`
	From   int     `json:"from"` // 0 if it had none
	To     int     `json:"to"`
	Reason string  `json:"reason"`
}

// A Style says how a series is drawn.
type Style string

// The styles.
const (
	Line   Style = ""       // a measurement
	Area   Style = "area"   // a measurement, filled and faint, to lie under another
	Steps  Style = "steps"  // a setting that holds until the next sample, such as a limit
	Dashes Style = "dashes" // a goal that holds likewise, such as a set-point
	Dots   Style = "dots"   // events, such as collections
)
