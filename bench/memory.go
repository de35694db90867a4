package main

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const memoryUsage = `go run . memory [flags]

Runs 4 MiB tasks under a 512 MiB limit; a run dies if its peak RSS passes that, or
under GOMEMLIMIT, which leaves out the program's own pages, 20 MiB more.
flyball is told the limit by WithMemoryLimit, then by GOMEMLIMIT. GOMEMLIMIT also
makes the collector work harder, so each has its own best fixed limit that fits.`

const (
	memoryLimit = 512 << 20
	taskBytes   = 4 << 20

	// The runtime fills GOMEMLIMIT with garbage, and does not count the program's own pages, which come on top.
	programBytes = 20 << 20
)

func memoryCommand(args []string) error {
	fs := newFlags(memoryUsage)
	length := define(fs, "length", "10s", "length of a run; there are about 20", parseLength)
	hold := fs.duration("hold", 250*time.Millisecond, time.Microsecond, time.Hour, "mean time that a task holds its memory")
	reps := fs.count("reps", 1, "runs of each contender; the median is kept")
	fs.parse(args)

	r := newRunner()
	byOption := spec{
		Params:  workload.Params{Family: workload.Memory, Seed: 1, Bytes: taskBytes, Service: *hold, Jitter: true},
		Windows: []window{{To: *length}},
		MaxRSS:  memoryLimit,
	}
	byEnv := byOption
	byOption.MemoryLimit, byEnv.GoMemLimit = memoryLimit, memoryLimit
	byEnv.MaxRSS += programBytes

	t := &table{{"limit given by", "contender", "score", "tasks/s", "in flight", "settled", "peak RSS", "died"}}
	for _, m := range []memoryStudy{{r, "WithMemoryLimit", byOption}, {r, "GOMEMLIMIT", byEnv}} {
		if err := m.addRows(t, *reps); err != nil {
			return err
		}
	}
	fmt.Printf("%s; %v runs; median of %d.\n\n%v", platform(), *length, *reps, t)
	return nil
}

// A memoryStudy compares contenders under one way of stating the limit.
type memoryStudy struct {
	runner *runner
	name   string
	base   spec
}

func (m memoryStudy) run(contender string, limit int) ([]measure, error) {
	s := m.base
	s.Contender, s.Limit = contender, limit
	measures, err := m.runner.run(s)
	if err == nil {
		if contender == fixed {
			contender = fmt.Sprint(fixed, " ", limit)
		}
		log.Printf("%s, %s: %s", m.name, contender, describe(measures[0]))
	}
	return measures, err
}

// bestThatFits bisects for the largest limit that lives, and returns the best
// that it met: close to GOMEMLIMIT, collection can cost more than a task adds.
func (m memoryStudy) bestThatFits() (int, error) {
	var best int
	var top float64
	for fits, dies := 0, memoryLimit/taskBytes; dies-fits > 1; {
		limit := (fits + dies) / 2
		measures, err := m.run(fixed, limit)
		if err != nil {
			return 0, err
		}
		if measures[0].Died != "" {
			dies = limit
			continue
		}
		fits = limit
		if measures[0].Goodput > top {
			best, top = limit, measures[0].Goodput
		}
	}
	if best == 0 {
		return 0, errors.New("no fixed limit both fits and finishes a task")
	}
	return best, nil
}

func (m memoryStudy) addRows(t *table, reps int) error {
	limit, err := m.bestThatFits()
	if err != nil {
		return err
	}
	contenders := []string{fixed, "flyball", unbounded}
	runs, err := takeTurns(contenders, reps, func(name string, _ int) ([]measure, error) {
		measures, err := m.run(name, limit)
		// A limit at the very edge may have fitted by luck.
		for err == nil && name == fixed && measures[0].Died != "" && limit > 1 {
			limit--
			measures, err = m.run(name, limit)
		}
		return measures, err
	})
	if err != nil {
		return err
	}

	best, _, _ := typical(runs[0], 0)
	for i, name := range contenders {
		got, _, died := typical(runs[i], 0)
		if name == fixed {
			name = fmt.Sprintf("%s (%d)", bestFixed, limit)
		}
		values := []string{"-", "-", "-", "-"}
		if died < reps {
			values = []string{
				number("%.0f", got.Goodput), number("%.1f", got.InFlight),
				number("%.1f", got.Settled), mebibytes(float64(got.PeakRSS)),
			}
		}
		row := append([]string{m.name, name, twoPlaces(ratio(got.Goodput, best.Goodput))}, values...)
		t.add(append(row, fmt.Sprintf("%d/%d", died, reps))...)
	}
	return nil
}
