package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/bench/workload"
	"github.com/flyball-go/flyball/law"
)

const simUsage = `go run . sim -json file [flags]

Checks the simulator against results that go run . -json saved, with the same law.
It scores the default law on the likeness of cpu and of each server workload,
against the simulated best fixed limit. Scores are geometric means over workloads,
and a disagreement is the distance between one workload's two scores.`

// An agreement holds the two scores of one workload at one length.
type agreement struct {
	name        string
	real, model float64
}

func (a agreement) gap() float64 { return math.Abs(a.real - a.model) }

func simCommand(args []string) error {
	fs := flag.NewFlagSet("sim", flag.ExitOnError)
	path := fs.String("json", "", "read raw results from this `file`")
	reps := fs.Int("reps", 5, "simulated runs of each workload; the median is kept")
	if err := parseFlags(fs, args, simUsage); err != nil {
		return err
	}
	if *path == "" || *reps < 1 {
		return errors.New("-json is required, and -reps must be positive")
	}
	rec, cores, err := readRecord(*path)
	if err != nil {
		return fmt.Errorf("-json %s: %w", *path, err)
	}
	t := &table{{"family", "length", "workloads", "real", "simulated", "mean disagreement", "largest", "in"}}
	for _, f := range simulated {
		byLength := map[window][]agreement{}
		for _, r := range rec.Results {
			if r.Params.Family != f || len(r.Runs["flyball"]) == 0 {
				continue
			}
			r.agree(byLength, cores, *reps)
		}
		for _, w := range slices.SortedFunc(maps.Keys(byLength), func(a, b window) int { return cmp.Compare(a.To, b.To) }) {
			all := byLength[w]
			worst := slices.MaxFunc(all, func(a, b agreement) int { return cmp.Compare(a.gap(), b.gap()) })
			t.add(string(f), w.To.String(), strconv.Itoa(len(all)),
				twoPlaces(geomean(collect(all, func(a agreement) float64 { return a.real }))),
				twoPlaces(geomean(collect(all, func(a agreement) float64 { return a.model }))),
				twoPlaces(mean(collect(all, agreement.gap))), twoPlaces(worst.gap()), worst.name)
		}
	}
	if len(*t) == 1 {
		return fmt.Errorf("-json %s: no run of flyball on any of %v", *path, simulated)
	}
	fmt.Printf("Real: %s. Simulated: median of %d.\n\n%v", rec.Platform, *reps, t)
	return nil
}

func readRecord(path string) (rec record, cores int, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &rec)
	}
	if err != nil {
		return rec, 0, err
	}
	_, procs, _ := strings.Cut(rec.Platform, "GOMAXPROCS ")
	if cores, err = strconv.Atoi(procs); err != nil {
		return rec, 0, errors.New("its platform gives no GOMAXPROCS")
	}
	return rec, cores, nil
}

// agree adds r's real and simulated scores to those of each length.
func (r result) agree(byLength map[window][]agreement, cores, reps int) {
	scores := r.simulatedScores(cores, reps)
	if r.Params.Family == workload.Shift {
		whole := window{To: r.Windows[len(r.Windows)-1].To}
		byLength[whole] = append(byLength[whole], agreement{r.Params.Name(), r.shiftFigure("flyball").score, mean(scores)})
		return
	}
	for i, w := range r.Windows {
		byLength[w] = append(byLength[w], agreement{r.Params.Name(), r.figure("flyball", i).score, scores[i]})
	}
}

// simulatedScores follows study.measure, and returns a score for each window.
func (r result) simulatedScores(cores, reps int) []float64 {
	medians := func(p workload.Params, newLaw func() law.Law, windows []window) []float64 {
		runs := make([][]float64, len(windows))
		for rep := range reps {
			for i, goodput := range simulate(likeness(p, cores, uint64(rep+1)), newLaw(), windows) {
				runs[i] = append(runs[i], goodput)
			}
		}
		return collect(runs, median)
	}
	partWindows := r.Windows
	if len(r.Params.Phases) > 0 {
		partWindows = r.Windows[:1]
	}
	var best []float64
	for _, part := range r.Params.Steady() {
		knee := cmp.Or(part.K, cores) // with exact timers, no sweep is needed to find it
		best = append(best, medians(part, func() law.Law { return law.Fixed(knee) }, partWindows)...)
	}
	scores := medians(r.Params, law.Knee, r.Windows)
	for i := range scores {
		scores[i] = ratio(scores[i], best[i])
	}
	return scores
}
