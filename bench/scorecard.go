package main

import (
	"fmt"
	"runtime"
)

// A scorecard prints each table as it is made, and keeps the verdicts for last.
type scorecard struct {
	reps    int
	heats   []heat // that have been shown
	targets table
}

// A row is a part of a command that -only can pick.
type row struct {
	name string
	run  func() error
}

func chooseRows(fs flags, rows ...row) *[]row {
	return choose(fs, "only", "rows to run", rows, func(r row) string { return r.name })
}

// run runs rows, and then prints their verdicts.
func (c *scorecard) run(rows []row) error {
	c.targets = table{{"work", "measure", "flyball", "target", "met"}}
	for _, r := range rows {
		if err := r.run(); err != nil {
			return err
		}
	}
	c.targets.print("Targets")
	return nil
}

// show races a heat and prints its table.
func (c *scorecard) show(h heat, reps int) ([]timing, error) {
	times, err := h.race(reps)
	if err != nil {
		return nil, err
	}
	t := &table{{"contender", "time", "allocations", "flyball's time ÷ this"}}
	for i, e := range h.entrants {
		t.add(e.name, nanoseconds(times[i].ns), number("%.1f", times[i].allocs), number("%.3f", times[len(times)-1].ns/times[i].ns))
	}
	t.print(h.title)
	c.heats = append(c.heats, h)
	return times, nil
}

// againstBest shows a heat of the best fixed settings and flyball.
func (c *scorecard) againstBest(h heat) error {
	times, err := c.show(h, c.reps)
	if err == nil {
		c.atLeast(h.title, "rate ÷ the best fixed", times[0].ns/times[1].ns, 0.9)
	}
	return err
}

func (c *scorecard) atMost(work, what string, got, limit float64) {
	c.verdict(work, what, got, fmt.Sprintf("≤ %.3g", limit), got <= limit)
}

func (c *scorecard) atLeast(work, what string, got, limit float64) {
	c.verdict(work, what, got, fmt.Sprintf("≥ %.3g", limit), got >= limit)
}

func (c *scorecard) verdict(work, what string, got float64, target string, met bool) {
	c.targets.add(work, what, number("%.3f", got), target, yesOrNo(met))
}

func yesOrNo(met bool) string {
	if met {
		return "yes"
	}
	return "no"
}

func platform() string {
	return fmt.Sprintf("%s %s/%s, GOMAXPROCS %d", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
}
