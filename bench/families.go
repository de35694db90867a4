package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball/bench/workload"
)

// A record is the raw outcome of the command, as -json writes it.
type record struct {
	Platform string   `json:"platform"`
	Jobs     int      `json:"jobs"`
	Results  []result `json:"results"`
}

func familiesCommand(args []string) error {
	c := parseConfig(args)
	sweeps, err := openSweeps(c.sweepsPath)
	if err != nil {
		return err
	}
	s := &study{config: c, runner: newRunner(), sweeps: sweeps}
	if slices.Contains(c.families, workload.Grep) || slices.Contains(c.families, workload.Scan) {
		if err := workload.WarmTree(); err != nil {
			return err
		}
	}
	results, err := s.measureAll()
	if err != nil {
		return err
	}
	fmt.Print(report(c, results))
	return nil
}

// measureAll runs the families that use CPU one by one, then the rest s.jobs at
// a time. It saves as it goes, so that an interrupted hour is not lost.
func (s *study) measureAll() ([]result, error) {
	var mu sync.Mutex
	rec := record{Platform: platform(), Jobs: s.jobs}
	start := time.Now()
	measure := func(p workload.Params) error {
		res, err := s.measure(p)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		rec.Results = append(rec.Results, res)
		log.Printf("[%d/%d workloads in %v]", len(rec.Results), len(s.families)*len(s.seeds), time.Since(start).Round(time.Second))
		return saveJSON(s.jsonPath, rec)
	}

	var sleepers []workload.Params
	for _, f := range s.families {
		for _, seed := range s.seeds {
			if p := workload.Draw(f, seed); f.OnlySleeps() {
				sleepers = append(sleepers, p)
			} else if err := measure(p); err != nil {
				return nil, err
			}
		}
	}
	g, ctx := errgroup.WithContext(context.Background())
	g.SetLimit(s.jobs)
	for _, p := range sleepers {
		g.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return measure(p)
		})
	}
	err := g.Wait()
	return rec.Results, err
}
