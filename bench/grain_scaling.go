package main

import (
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
	var took, peak [2][]float64
	for range g.reps {
		for i, lines := range []int{100_000, 1_000_000} {
			cost, err := isolate[streamCost](streamChildName, lines, time.Minute)
			if err != nil {
				return fmt.Errorf("streaming %d lines: %w", lines, err)
			}
			took[i], peak[i] = append(took[i], cost.Nanoseconds), append(peak[i], cost.PeakRSS)
		}
	}

	t := &table{{"measure", "items", "once", "ten times", "ratio"}}
	row := func(what, items string, format func(float64) string, once, tenfold float64) float64 {
		t.add(what, items, format(once), format(tenfold), twoPlaces(tenfold/once))
		return tenfold / once
	}
	const work = "Ten times the items"
	row("plain loop time", "200,000", nanoseconds, loops[0].ns, loops[1].ns)
	g.atMost(work, "ForEach time", row("ForEach time", "200,000", nanoseconds, loops[2].ns, loops[3].ns), 11)
	g.atMost(work, "Stream time", row("Stream time", "100,000", nanoseconds, median(took[0]), median(took[1])), 11)
	g.atMost(work, "Stream peak RSS", row("Stream peak RSS", "100,000", mebibytes, median(peak[0]), median(peak[1])), 1.1)
	fmt.Printf("\n## %s\n\n%v", work, t)
	return nil
}
