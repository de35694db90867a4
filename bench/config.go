package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const familiesUsage = `go run . [flags]
       go run . backfill|explain|fleet|grain|guards|memory|nginx|pipe|postgres|programs|published|replicas|shed|shell|short|soak [flags]

Scores each contender against the best fixed limit on each workload family.
A workload takes a sweep of about 6 s, then reps × (contenders + 1) runs of the
longest length. Shift takes three sweeps, and its runs are always 9 s.`

type config struct {
	families   []workload.Family
	contenders []string
	seeds      []int
	lengths    []time.Duration
	trial      time.Duration
	reps, jobs int
	verbose    bool
	jsonPath   string
	sweepsPath string
}

func parseConfig(args []string) config {
	fs := newFlags(familiesUsage)
	families := choose(fs, "families", "workload families", workload.Families(), itself)
	contenders := choose(fs, "contenders", "contenders; the best fixed limit always runs", contenderNames, itself)
	seeds := define(fs, "seeds", "1-5", "parameter seeds and ranges of them, as in 1,6-10; 1-5 span each range", list(parseSeeds))
	lengths := define(fs, "lengths", "1s,3s", "run lengths, all taken from one run of the longest", list(parseLengths))
	trial := fs.duration("trial", 400*time.Millisecond, 2*tick, time.Hour, "least length of a run in the sweep")
	reps := fs.count("reps", 1, "runs of each contender on each workload; the median is kept")
	jobs := fs.count("jobs", 1, "runs at once, for the families that only sleep")
	verbose := fs.Bool("v", false, "add a row for each seed, and show the sweep's progress")
	jsonPath := fs.String("json", "", "write raw results to this `file`")
	sweepsPath := fs.String("sweeps", "", "save swept limits in this `file`, and reuse those that it has")
	quick := fs.Bool("quick", false, "about two minutes: default to -seeds 1 -lengths 1s -trial 250ms, without shift")
	fs.parse(args)
	if *quick {
		*seeds, *lengths, *trial = []int{1}, []time.Duration{time.Second}, 250*time.Millisecond
		*families = slices.DeleteFunc(workload.Families(), func(f workload.Family) bool { return f == workload.Shift })
		_ = fs.Parse(args) // Flags that were given win over these.
	}
	slices.Sort(*lengths)
	return config{
		families: *families, contenders: *contenders, seeds: *seeds, lengths: *lengths, trial: *trial,
		reps: *reps, jobs: *jobs, verbose: *verbose, jsonPath: *jsonPath, sweepsPath: *sweepsPath,
	}
}

func parseSeeds(word string) ([]int, error) {
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	lo, errLo := strconv.Atoi(from)
	hi, errHi := strconv.Atoi(to)
	if errLo != nil || errHi != nil || lo < 1 || hi < lo || hi-lo >= 1000 {
		return nil, errors.New("want a seed from 1 up, or a range of at most 1000 such as 1-5")
	}
	seeds := make([]int, hi-lo+1)
	for i := range seeds {
		seeds[i] = lo + i
	}
	return seeds, nil
}

func parseLengths(word string) ([]time.Duration, error) {
	d, err := parseLength(word)
	return []time.Duration{d}, err
}

func parseLength(word string) (time.Duration, error) {
	d, err := time.ParseDuration(word)
	if err != nil || d <= 0 || d%(2*tick) != 0 {
		return 0, fmt.Errorf("want a positive multiple of %v", 2*tick)
	}
	return d, nil
}
