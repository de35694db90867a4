package main

import (
	"cmp"
	"fmt"
	"time"
)

const streamChildName = "child-stream"

// A streamCost is what a process spent on one stream.
type streamCost struct{ Nanoseconds, PeakRSS float64 }

func streamChild(lines int) (streamCost, error) {
	start := time.Now()
	if _, err := hashStream(lines); err != nil {
		return streamCost{}, err
	}
	took := time.Since(start)
	peak, err := peakRSS()
	return streamCost{float64(took), float64(peak)}, err
}

// scaling allows a tenth over "ten times as long" and "no more memory", for noise.
func (g *grainStudy) scaling() error {
	small, large := newTinyLoop(tinyItems), newTinyLoop(10*tinyItems)
	loops, err := heat{title: "scaling", entrants: []entrant{
		{"plain loop", small.plain}, {"plain loop", large.plain}, {"flyball", small.flyball}, {"flyball", large.flyball},
	}}.race(g.quickReps())
	if err != nil {
		return err
	}
	streams, err := takeTurns([]int{100_000, 1_000_000}, g.reps, func(lines, _ int) (streamCost, error) {
		costs, died, err := isolate[streamCost](child{command: streamChildName, answers: 1, timeout: time.Minute}, lines)
		if len(costs) == 0 {
			return streamCost{}, cmp.Or(err, fmt.Errorf("streaming %d lines: %s", lines, died))
		}
		return costs[0], nil
	})
	if err != nil {
		return err
	}
	took := func(i int) float64 { return medianOf(streams[i], func(c streamCost) float64 { return c.Nanoseconds }) }
	peak := func(i int) float64 { return medianOf(streams[i], func(c streamCost) float64 { return c.PeakRSS }) }

	t := &table{{"measure", "items", "once", "ten times", "ratio"}}
	growth := func(what, items string, format func(float64) string, once, tenfold float64) float64 {
		t.add(what, items, format(once), format(tenfold), twoPlaces(tenfold/once))
		return tenfold / once
	}
	const work = "Ten times the items"
	growth("plain loop time", "200,000", nanoseconds, loops[0].ns, loops[1].ns)
	g.atMost(work, "ForEach time", growth("ForEach time", "200,000", nanoseconds, loops[2].ns, loops[3].ns), 11)
	g.atMost(work, "Stream time", growth("Stream time", "100,000", nanoseconds, took(0), took(1)), 11)
	g.atMost(work, "Stream peak RSS", growth("Stream peak RSS", "100,000", mebibytes, peak(0), peak(1)), 1.1)
	t.print(work)
	return nil
}
