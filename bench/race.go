package main

import (
	"fmt"
	"runtime"
	"time"
)

// leastTurn is how long a quick run is repeated for, to make one sample.
const leastTurn = 60 * time.Millisecond

// An entrant is one way of doing a heat's work, once.
type entrant struct {
	name string
	run  func() error
}

// A heat is work that several entrants do in this process.
type heat struct {
	title    string
	entrants []entrant    // flyball comes last
	ops      int          // if set, figures are for one of this many operations in a run
	threads  int          // if set, GOMAXPROCS
	check    func() error // if set, is called after each turn, off the clock
}

// A timing is the cost of a run.
type timing struct{ ns, allocs float64 }

// takeTurns runs each contender reps times, and returns the results of each. The
// order rotates, so that nobody always follows the same run.
func takeTurns[C, R any](contenders []C, reps int, run func(contender C, rep int) (R, error)) ([][]R, error) {
	results := make([][]R, len(contenders))
	for rep := range reps {
		for turn := range contenders {
			i := (turn + rep) % len(contenders)
			result, err := run(contenders[i], rep)
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], result)
		}
	}
	return results, nil
}

// race returns each entrant's median over reps turns.
func (h heat) race(reps int) ([]timing, error) {
	turns, err := takeTurns(h.entrants, reps, func(e entrant, _ int) (timing, error) { return h.turn(e, leastTurn) })
	return collect(turns, func(ts []timing) timing {
		return timing{
			ns:     medianOf(ts, func(t timing) float64 { return t.ns }),
			allocs: medianOf(ts, func(t timing) float64 { return t.allocs }),
		}
	}), err
}

func (h heat) turn(e entrant, least time.Duration) (timing, error) {
	if h.threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(h.threads))
	}
	runtime.GC() // Nobody pays for another's garbage.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	runs, took, err := repeatFor(least, e.run)
	if err != nil {
		return timing{}, fmt.Errorf("%s: %s: %w", h.title, e.name, err)
	}
	runtime.ReadMemStats(&after)
	ops := float64(runs * max(1, h.ops))
	t := timing{float64(took) / ops, float64(after.Mallocs-before.Mallocs) / ops}
	if h.check != nil {
		return t, h.check()
	}
	return t, nil
}

// repeatFor calls run at least once, and until a time has passed.
func repeatFor(least time.Duration, run func() error) (runs int, took time.Duration, err error) {
	for start := time.Now(); took < least && err == nil; took = time.Since(start) {
		// The clock costs as much as the quickest runs, so it is seldom read.
		for goal := runs + 1 + runs/4; runs < goal && err == nil; runs++ {
			err = run()
		}
	}
	return runs, took, err
}

func expect[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("wrong result: got %v, want %v", got, want)
	}
	return nil
}
