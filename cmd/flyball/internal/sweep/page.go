package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

func (r *report) writePage(path string) error {
	p := page.Page{Title: "flyball sweep -- " + commandLine(r.Command), Verdict: r.Verdict, Lines: slices.Clone(r.Notes), Table: [][]string{header()}}
	if r.Curves[0].Procs > 0 {
		p.Table[0] = slices.Insert(header(), 0, "GOMAXPROCS")
	}
	for _, c := range r.Curves {
		p.Curves, p.Table = append(p.Curves, c.drawn()), append(p.Table, c.rows()...)
		recording := c.medianRecording()
		if recording == "" {
			continue
		}
		var e evidence.Evidence
		if err := e.ReadFile(recording); err != nil {
			p.Lines = append(p.Lines, fmt.Sprint("The adaptive run can't be drawn: ", err))
		}
		timeline := e.Timeline()
		timeline.Title = "The adaptive run" + c.where()
		p.Timelines = append(p.Timelines, timeline)
	}
	return page.WriteFile(path, p)
}

func (c curve) drawn() page.Curve {
	drawn := page.Curve{Name: "fixed", Knee: c.Knee}
	if c.Procs > 0 {
		drawn.Name = fmt.Sprint("GOMAXPROCS=", c.Procs)
	}
	for _, p := range c.all() {
		if p.Score == nil {
			continue
		}
		at := page.Point{Count: p.Count, Speedup: p.Speedup.Value, Low: math.NaN(), High: math.NaN()}
		if p.Speedup.Interval != nil {
			at.Low, at.High = p.Speedup.bounds()
		}
		if p.Count == adaptive {
			drawn.Adaptive = &at
		} else {
			drawn.Points = append(drawn.Points, at)
		}
	}
	return drawn
}

func (c curve) rows() (rows [][]string) {
	for _, p := range c.all() {
		row := []string{p.name(), "not scored", "", "", ""}
		if p.Score != nil {
			row = p.columns()
		}
		if mark := c.mark(p); mark != "" {
			row[0] += "," + mark
		}
		if c.Procs > 0 {
			row = slices.Insert(row, 0, strconv.Itoa(c.Procs))
		}
		rows = append(rows, row)
	}
	return rows
}

// medianRecording returns the file of the adaptive run with the middle time, if it made one.
func (c curve) medianRecording() string {
	if c.Adaptive == nil || c.Adaptive.Score == nil {
		return ""
	}
	runs := slices.SortedFunc(slices.Values(c.Adaptive.Runs), func(a, b run) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return runs[len(runs)/2].recording
}
