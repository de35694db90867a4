package main

import (
	"cmp"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

// bestFixed names the rerun of the sweep's winner: every score's denominator.
const bestFixed = "best fixed"

// A result holds every measure of one workload.
type result struct {
	Params workload.Params `json:"params"`
	// Windows are the run lengths, or the phases of a shifting workload.
	Windows []window `json:"windows"`
	// Limits has an entry for each window.
	Limits []limits `json:"limits"`
	// Runs is indexed by contender, repetition and window.
	Runs map[string][][]measure `json:"runs"`
}

// A study measures workloads.
type study struct {
	config
	runner *runner
	sweeps *sweepStore
}

func (s *study) measure(p workload.Params) (result, error) {
	res := result{Params: p, Runs: map[string][][]measure{}}
	// A part is swept, and rerun at its best limit, apart from the others.
	partWindows := []window{{To: workload.PhaseLength}}
	if len(p.Phases) == 0 {
		partWindows = nil
		for _, length := range s.lengths {
			partWindows = append(partWindows, window{To: length})
		}
	}
	var references []spec
	for i, part := range p.Steady() {
		l, err := s.sweep(part)
		if err != nil {
			return res, fmt.Errorf("sweeping %s: %w", p.Name(), err)
		}
		log.Printf("%s %v: best limit %d, knee %d", p.Name(), part, l.Best, l.Knee)
		references = append(references, spec{Params: part, Contender: fixed, Limit: l.Best, Windows: partWindows})
		offset := time.Duration(i) * workload.PhaseLength
		for _, w := range partWindows {
			res.Windows = append(res.Windows, window{offset, offset + w.To})
			res.Limits = append(res.Limits, l)
		}
	}

	names := append([]string{bestFixed}, s.contenders...)
	runs, err := takeTurns(names, s.reps, func(name string, rep int) ([]measure, error) {
		specs := references
		if name != bestFixed {
			specs = []spec{{Params: p, Contender: name, Windows: res.Windows}}
		}
		measures, err := s.runAll(specs, rep)
		if err == nil {
			log.Printf("%s %s: %s", p.Name(), name, describe(measures[len(measures)-1]))
		}
		return measures, err
	})
	for i := range runs {
		res.Runs[names[i]] = runs[i]
	}
	return res, err
}

func (s *study) runAll(specs []spec, rep int) ([]measure, error) {
	var all []measure
	for _, run := range specs {
		run.Env.Stream = uint64(rep + 1) // Stream 0 is the sweep's.
		measures, err := s.runner.run(run)
		if err != nil {
			return nil, err
		}
		all = append(all, measures...)
	}
	return all, nil
}

func (s *study) sweep(p workload.Params) (limits, error) {
	if l, ok := s.sweeps.get(p); ok {
		return l, nil
	}
	// A trial needs many round trips, and more where they vary widely.
	roundTrips := 12 + 30*p.Sigma*p.Sigma
	length := max(s.trial, time.Duration(roundTrips*float64(p.Service))).Round(2 * tick)
	if p.Family == workload.Memory || p.Family == workload.HTTP {
		length *= 2 // High limits start slowly, faulting in pages or dialling.
	}
	l, err := sweep(cmp.Or(p.K, runtime.GOMAXPROCS(0)), func(limit int) (float64, error) {
		measures, err := s.runner.run(spec{Params: p, Contender: fixed, Limit: limit, Windows: []window{{To: length}}})
		if err != nil {
			return 0, err
		}
		if m := measures[0]; s.verbose || m.Died != "" {
			m.Goodput = m.Tapered
			log.Printf("%s sweep %d: %s", p.Name(), limit, describe(m))
		}
		return measures[0].Tapered, nil
	})
	if err != nil {
		return l, err
	}
	return l, s.sweeps.put(p, l)
}

func describe(m measure) string {
	if m.Died != "" {
		return "died: " + m.Died
	}
	return fmt.Sprintf("%.0f/s, %.1f in flight, %d MiB", m.Goodput, m.InFlight, m.PeakRSS>>20)
}
