package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const familiesUsage = `go run . [flags]
       go run . grain|memory|published|short|sim|soak [flags]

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

func parseConfig(args []string) (config, error) {
	var c config
	var all []string
	for _, f := range workload.Families() {
		all = append(all, string(f))
	}
	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	families := fs.String("families", strings.Join(all, ","), "workload families")
	contenders := fs.String("contenders", strings.Join(contenderNames, ","), "contenders; the best fixed limit always runs")
	seeds := fs.String("seeds", "1-5", "parameter seeds and ranges of them, as in 1,6-10; 1-5 span each range")
	lengths := fs.String("lengths", "1s,3s", "run lengths, all taken from one run of the longest")
	fs.DurationVar(&c.trial, "trial", 400*time.Millisecond, "least length of a run in the sweep")
	fs.IntVar(&c.reps, "reps", 1, "runs of each contender on each workload; the median is kept")
	fs.IntVar(&c.jobs, "jobs", 1, "runs at once, for the families that only sleep")
	fs.BoolVar(&c.verbose, "v", false, "add a row for each seed, and show the sweep's progress")
	fs.StringVar(&c.jsonPath, "json", "", "write raw results to this `file`")
	fs.StringVar(&c.sweepsPath, "sweeps", "", "save swept limits in this `file`, and reuse those that it has")
	quick := fs.Bool("quick", false, "about two minutes: default to -seeds 1 -lengths 1s -trial 250ms, without shift")
	if err := parseFlags(fs, args, familiesUsage); err != nil {
		return c, err
	}
	if *quick {
		*seeds, *lengths, c.trial = "1", "1s", 250*time.Millisecond
		*families = strings.TrimSuffix(strings.Join(all, ","), ","+string(workload.Shift))
		// Flags that were given win over these.
		if err := fs.Parse(args); err != nil {
			return c, err
		}
	}

	var errs [5]error
	c.families, errs[0] = parseList("families", *families, oneOf(workload.Families()))
	c.contenders, errs[1] = parseList("contenders", *contenders, oneOf(contenderNames))
	c.seeds, errs[2] = parseList("seeds", *seeds, parseSeeds)
	c.lengths, errs[3] = parseList("lengths", *lengths, parseLength)
	slices.Sort(c.lengths)
	if c.reps < 1 || c.jobs < 1 || c.trial < 2*tick {
		errs[4] = fmt.Errorf("-reps and -jobs must be at least 1, and -trial at least %v", 2*tick)
	}
	return c, errors.Join(errs[:]...)
}

// parseList parses a flag's comma-separated words, dropping repeats.
func parseList[T comparable](name, list string, parse func(string) ([]T, error)) ([]T, error) {
	var out []T
	for word := range strings.SplitSeq(list, ",") {
		values, err := parse(strings.TrimSpace(word))
		if err != nil {
			return nil, fmt.Errorf("-%s: %q: %w", name, word, err)
		}
		for _, v := range values {
			if !slices.Contains(out, v) {
				out = append(out, v)
			}
		}
	}
	return out, nil
}

func oneOf[T ~string](known []T) func(string) ([]T, error) {
	return func(word string) ([]T, error) {
		if !slices.Contains(known, T(word)) {
			return nil, fmt.Errorf("want one of %v", known)
		}
		return []T{T(word)}, nil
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

func parseLength(word string) ([]time.Duration, error) {
	d, err := time.ParseDuration(word)
	if err != nil {
		return nil, err
	}
	return []time.Duration{d}, checkLength(d)
}

func checkLength(d time.Duration) error {
	if d <= 0 || d%(2*tick) != 0 {
		return fmt.Errorf("want a positive multiple of %v", 2*tick)
	}
	return nil
}
