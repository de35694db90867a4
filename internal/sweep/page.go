package sweep

import (
	"fmt"
	"math"

	"github.com/flyball-go/flyball/internal/page"
)

func (r *report) writePage(path string) error {
	p := page.Page{Title: "flyball sweep -- " + commandLine(r.Command), Verdict: r.Verdict, Lines: r.Notes, Table: [][]string{header()}}
	for _, c := range r.Curves {
		drawn := page.Curve{Name: "fixed", Knee: c.Knee}
		suffix := ""
		if c.Procs > 0 {
			drawn.Name = fmt.Sprint("GOMAXPROCS=", c.Procs)
			suffix = ", " + drawn.Name
		}
		for _, point := range c.all() {
			if point.Score == nil {
				p.Table = append(p.Table, []string{point.name() + suffix, "not scored", "", "", ""})
				continue
			}
			row := point.cells()
			row[0] += suffix + c.mark(point)
			if p.Table = append(p.Table, row); point.Count == adaptive {
				drawn.Adaptive = new(point.drawn())
			} else {
				drawn.Points = append(drawn.Points, point.drawn())
			}
		}
		p.Curves = append(p.Curves, drawn)
	}
	return page.WriteFile(path, p)
}

func (p point) drawn() page.Point {
	drawn := page.Point{Count: p.Count, Speedup: p.Speedup.Value, Low: math.NaN(), High: math.NaN()}
	if p.Speedup.Interval != nil {
		drawn.Low, drawn.High = p.Speedup.bounds()
	}
	return drawn
}
