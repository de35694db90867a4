package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

const grainUsage = `go run . grain [flags]

Times flyball, with no options, on small work, pipelines and batches, beside its
peers and code tuned by hand. Contenders take turns. It takes about two minutes.`

type grainRow struct {
	name string
	run  func(*grainStudy) error
}

var grainRows = []grainRow{
	{"acquire", (*grainStudy).acquire},
	{"foreach", (*grainStudy).forEach},
	{"reduce-small", (*grainStudy).reduceSmall},
	{"reduce-large", (*grainStudy).reduceLarge},
	{"stream", (*grainStudy).stream},
	{"pipeline", (*grainStudy).pipeline},
	{"batch", (*grainStudy).batch},
	{"recording", (*grainStudy).recording},
	{"scaling", (*grainStudy).scaling},
}

// A grainStudy prints each heat as it ends, and keeps the verdicts for last.
type grainStudy struct {
	reps    int
	heats   []heat
	targets table
}

func grainCommand(args []string) error {
	names := collect(grainRows, func(r grainRow) string { return r.name })
	g := &grainStudy{targets: table{{"work", "measure", "flyball", "target", "met"}}}
	fs := flag.NewFlagSet("grain", flag.ExitOnError)
	only := fs.String("only", strings.Join(names, ","), "rows to run")
	fs.IntVar(&g.reps, "reps", 3, "turns of each contender, tripled for quick work; the median is kept")
	profile := fs.String("cpuprofile", "", "afterwards run flyball alone, 2 s for each table, and profile it to this `file`")
	if err := parseFlags(fs, args, grainUsage); err != nil {
		return err
	}
	chosen, err := parseList("only", *only, oneOf(names))
	if err != nil {
		return err
	}
	if g.reps < 1 {
		return errors.New("-reps must be positive")
	}
	if err := capMemory(); err != nil {
		return err
	}
	fmt.Printf("%s; median of %d, or of %d for quick work.\n", platform(), g.reps, g.quickReps())
	for _, row := range grainRows {
		if !slices.Contains(chosen, row.name) {
			continue
		}
		if err := row.run(g); err != nil {
			return err
		}
	}
	fmt.Printf("\n## Targets\n\n%v", &g.targets)
	if *profile == "" {
		return nil
	}
	return g.profile(*profile)
}

func (g *grainStudy) quickReps() int { return 3 * g.reps }

// show races a heat and prints its table.
func (g *grainStudy) show(h heat, reps int) ([]timing, error) {
	times, err := h.race(reps)
	if err != nil {
		return nil, err
	}
	t := &table{{"contender", "time", "allocations", "flyball's time ÷ this"}}
	for i, e := range h.entrants {
		t.add(e.name, nanoseconds(times[i].ns), number("%.1f", times[i].allocs), number("%.3f", times[len(times)-1].ns/times[i].ns))
	}
	fmt.Printf("\n## %s\n\n%v", h.title, t)
	g.heats = append(g.heats, h)
	return times, nil
}

func (g *grainStudy) atMost(work, what string, got, limit float64) {
	g.verdict(work, what, got, fmt.Sprintf("≤ %.3g", limit), got <= limit)
}

func (g *grainStudy) atLeast(work, what string, got, limit float64) {
	g.verdict(work, what, got, fmt.Sprintf("≥ %.3g", limit), got >= limit)
}

func (g *grainStudy) verdict(work, what string, got float64, target string, met bool) {
	word := "no"
	if met {
		word = "yes"
	}
	g.targets.add(work, what, number("%.3f", got), target, word)
}

// profile runs flyball again by itself, so that the profiler slows no timing.
func (g *grainStudy) profile(path string) (err error) {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := pprof.StartCPUProfile(f); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for _, h := range g.heats {
		if _, err := h.turn(h.entrants[len(h.entrants)-1], 2*time.Second); err != nil {
			return err
		}
	}
	return nil
}
