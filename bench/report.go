package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/bench/workload"
)

const legend = `Over seeds, scores and ratios are geometric means, "failed" is a mean and peak RSS is the highest.
"Settled" is the mean in flight over the second half of a run, or of a phase.
"The guess" is the better, on each seed, of a pool of GOMAXPROCS and a pool of 32.`

var figureHeader = []string{"in flight ÷ knee", "settled ÷ knee", "failed", "peak RSS", "RSS ÷ best's", "died"}

func (f figure) cells() []string {
	died := ""
	if f.died > 0 {
		died = fmt.Sprintf("%d/%d", f.died, f.runs)
	}
	if f.died == f.runs {
		return []string{"-", "-", "-", "-", "-", died}
	}
	return []string{
		twoPlaces(f.inFlight), twoPlaces(f.settled), number("%.1f%%", 100*f.failed),
		mebibytes(f.peak), twoPlaces(f.peakRatio), died,
	}
}

// report returns the results as Markdown.
func report(c config, results []result) string {
	var families [][]result // all but shift, each in order of seed
	var shifts []result
	for _, f := range c.families {
		seeds := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.Params.Family != f })
		slices.SortFunc(seeds, func(a, b result) int { return cmp.Compare(a.Params.Seed, b.Params.Seed) })
		if f == workload.Shift {
			shifts = seeds
		} else {
			families = append(families, seeds)
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s; seeds %v; median of %d.\n%s\n", platform(), c.seeds, c.reps, legend)
	section := func(title string, t *table) { fmt.Fprintf(&b, "\n## %s\n\n%v", title, t) }
	if len(families) > 0 {
		for w, length := range c.lengths {
			if c.verbose {
				section(fmt.Sprintf("%v runs, by seed", length), seedTable(c.contenders, slices.Concat(families...), w))
			}
			section(fmt.Sprintf("%v runs, by family", length), familyTable(c.contenders, families, w))
		}
	}
	if len(shifts) > 0 {
		if c.verbose {
			for w := range shifts[0].Windows {
				section(fmt.Sprintf("Shift, phase %d, by seed", w+1), seedTable(c.contenders, shifts, w))
			}
		}
		section("Shift, against each phase's best limit", shiftTable(c.contenders, shifts))
	}
	if len(families) > 0 {
		for w, length := range c.lengths {
			section(fmt.Sprintf("Scores in %v runs", length), scoreTable(c.contenders, families, w))
		}
	}
	return b.String()
}

func overSeeds(seeds []result, contender string, w int) figure {
	return combine(collect(seeds, func(r result) figure { return r.figure(contender, w) }))
}

func scoreTable(contenders []string, families [][]result, w int) *table {
	names := collect(families, func(seeds []result) string { return string(seeds[0].Params.Family) })
	t := &table{append([]string{"contender", "geometric mean", "worst family"}, names...)}
	add := func(name string, score func(seeds []result) float64) {
		scores := collect(families, score)
		worst := "-"
		if i := slices.Index(scores, slices.Min(scores)); i >= 0 {
			worst = twoPlaces(scores[i]) + " " + names[i]
		}
		t.add(append([]string{name, twoPlaces(geomean(scores)), worst}, collect(scores, twoPlaces)...)...)
	}
	for _, name := range contenders {
		add(name, func(seeds []result) float64 { return overSeeds(seeds, name, w).score })
	}
	if !slices.ContainsFunc([]string{"flyball", "gomaxprocs", "32"}, func(name string) bool { return !slices.Contains(contenders, name) }) {
		add("flyball ÷ the guess", func(seeds []result) float64 {
			return geomean(collect(seeds, func(r result) float64 {
				return r.figure("flyball", w).score / max(r.figure("gomaxprocs", w).score, r.figure("32", w).score)
			}))
		})
	}
	return t
}

func familyTable(contenders []string, families [][]result, w int) *table {
	t := &table{append([]string{"family", "contender", "score", "worst seed"}, figureHeader...)}
	for _, seeds := range families {
		for _, name := range contenders {
			f := overSeeds(seeds, name, w)
			t.add(append([]string{string(seeds[0].Params.Family), name, twoPlaces(f.score), twoPlaces(f.worst)}, f.cells()...)...)
		}
	}
	return t
}

func seedTable(contenders []string, results []result, w int) *table {
	t := &table{append([]string{"workload", "parameters", "best", "knee", "contender", "score", "settled"}, figureHeader...)}
	for _, r := range results {
		p, l := r.Params, r.Limits[w]
		if len(p.Phases) > 0 {
			p = p.Steady()[w]
		}
		for _, name := range contenders {
			f := r.figure(name, w)
			t.add(append([]string{
				r.Params.Name(), p.String(), strconv.Itoa(l.Best), strconv.Itoa(l.Knee),
				name, twoPlaces(f.score), number("%.1f", f.settled*float64(l.Knee)),
			}, f.cells()...)...)
		}
	}
	return t
}

func shiftTable(contenders []string, seeds []result) *table {
	t := &table{append([]string{"contender", "score", "worst seed", "by phase"}, figureHeader...)}
	for _, name := range contenders {
		var phases []string
		for w := range seeds[0].Windows {
			phases = append(phases, twoPlaces(overSeeds(seeds, name, w).score))
		}
		f := combine(collect(seeds, func(r result) figure { return r.shiftFigure(name) }))
		t.add(append([]string{name, twoPlaces(f.score), twoPlaces(f.worst), strings.Join(phases, ", ")}, f.cells()...)...)
	}
	return t
}
