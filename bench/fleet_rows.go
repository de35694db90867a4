package main

import (
	"fmt"
	"log"
	"slices"
)

// A fleetEntrant is some workers, all with the same flags.
type fleetEntrant struct {
	name    string
	workers int
	flags   []string
}

// compare has the entrants take turns at j, prints their rates and returns them.
func (s *fleetStudy) compare(title string, j shellJob, entrants ...fleetEntrant) ([]float64, error) {
	turns, err := takeTurns(entrants, s.reps, func(e fleetEntrant, _ int) (float64, error) {
		rate, err := s.rate(j, e.workers, e.flags...)
		if err != nil {
			return 0, fmt.Errorf("%s: %s: %w", title, e.name, err)
		}
		log.Printf("%s: %s: %.1f jobs a second", title, e.name, rate)
		return rate, nil
	})
	if err != nil {
		return nil, err
	}
	rates := collect(turns, median)
	t := &table{{"workers", "jobs a second", "lowest", "highest"}}
	for i, e := range entrants {
		t.add(e.name, number("%.1f", rates[i]), number("%.1f", slices.Min(turns[i])), number("%.1f", slices.Max(turns[i])))
	}
	t.print(title)
	return rates, nil
}

func (s *fleetStudy) capped() error {
	const title = "960 × sleep 0.2, with --max-jobs 8"
	limit := []string{"--max-jobs", "8"}
	rates, err := s.compare(title, repeated(960, "0.2", "sleep"), fleetEntrant{"one", 1, limit}, fleetEntrant{"four", 4, limit})
	if err == nil {
		s.atLeast("sleep", "four capped workers ÷ one", rates[1]/rates[0], 3.6)
	}
	return err
}

// thrash is scored against the most that the server can do, which no run reaches,
// as curl's start and the queue's round trips leave it idle part of the time.
func (s *fleetStudy) thrash() error {
	p, server, err := thrashingServer()
	if err != nil {
		return err
	}
	defer server.Close()
	best := float64(p.K) / p.Service.Seconds()
	n := int(best * s.length.Seconds())
	j := repeated(n, server.URL, "curl", "-q", "-sSf", "--noproxy", "127.0.0.1")
	title := fmt.Sprintf("%d × curl of a server that thrashes (%v), whose best is %.0f a second", n, p, best)
	rates, err := s.compare(title, j, fleetEntrant{"four", 4, nil})
	if err == nil {
		s.atLeast("curl", "four workers ÷ the server's best rate", rates[0]/best, 0.85)
	}
	return err
}
