package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"time"
)

// An axis is the values of one setting, in order, and a first guess among them.
type axis struct {
	values []int
	guess  int
}

// tune returns the quickest settings that it finds. It walks each axis both
// ways from the best so far, until runs are clearly slower. A full grid would
// spend minutes on hopeless corners.
func tune(run func(settings []int) error, axes ...axis) ([]int, error) {
	return tuneChecked(run, func() error { return nil }, axes...)
}

// tuneChecked is tune with a check after each run, off the clock.
func tuneChecked(run func(settings []int) error, check func() error, axes ...axis) ([]int, error) {
	const clearlySlower = 1.1
	var failed error
	times := map[string]float64{}
	seconds := func(settings []int) float64 {
		key := fmt.Sprint(settings)
		if _, tried := times[key]; !tried && failed == nil {
			start := time.Now()
			failed = run(settings)
			times[key] = time.Since(start).Seconds()
			failed = errors.Join(failed, check())
			log.Printf("sweep %s: %.3f s", key, times[key])
		}
		return times[key]
	}
	best := collect(axes, func(a axis) int { return a.guess })
	for i, a := range axes {
		from := slices.Index(a.values, best[i])
		for _, step := range []int{1, -1} {
			for at := from + step; at >= 0 && at < len(a.values); at += step {
				next := slices.Clone(best)
				next[i] = a.values[at]
				if seconds(next) > clearlySlower*seconds(best) {
					break
				}
				if seconds(next) < seconds(best) {
					best = next
				}
			}
		}
	}
	return best, failed
}
