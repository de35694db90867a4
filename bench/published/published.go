// Package published holds the published experiments that flyball grows out of,
// each with its original contenders.
package published

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
)

// An Experiment is a job and the ways of doing it.
type Experiment struct {
	Name      string
	Title     string // with a verb for the size, if it has one
	Size      int    // as published, or chosen here if none was
	Long      bool   // too slow at full size to be run dozens of times
	OneThread bool
	Originals []string // the source's contenders; the first is the baseline
	Limits    []int    // for the sweep

	// Prepare, if set, readies input files once, for all runs.
	Prepare func(dir string, size int) error
	// Start makes the input that a process holds in memory.
	Start func(dir string, size int) (Job, error)
}

// A Job does an experiment's work once in each call.
type Job struct {
	Originals map[string]func() error
	Fixed     func(limit int) error
	Flyball   func(opts ...flyball.Option) error
}

const (
	sequential = "sequential"
	split      = "a share for each CPU"
	fanOut     = "a goroutine each"
	pool       = "a worker for each CPU"
)

// cores is read before an experiment drops to one thread, where the sources
// still start a goroutine for each CPU.
var cores = runtime.GOMAXPROCS(0)

// All lists the experiments. Where a source says NumCPU they use GOMAXPROCS,
// which is the same but for heeding a container's quota.
func All() []Experiment {
	limits := []int{1, 2, 4, 8, 16, 64, 256, 1024}
	alone, both := []string{sequential}, []string{sequential, split}
	all := []Experiment{
		{Name: "grep", Title: "GopherCon 2019: grep of the Go source tree", Originals: alone, Prepare: warmTree, Start: grep},
		{Name: "4mb", Title: "GopherCon 2019: %d tasks of 4 MB", Size: 10_000, Long: true, Originals: alone, Start: allocate(4e6)},
		{Name: "400kb", Title: "GopherCon 2019: %d tasks of 400 kB", Size: 100_000, Long: true, Originals: alone, Start: allocate(400e3)},
		{Name: "40kb", Title: "GopherCon 2019: %d tasks of 40 kB", Size: 1_000_000, Long: true, Originals: alone, Start: allocate(40e3)},
	}
	for _, e := range []Experiment{
		{Name: "add", Title: "Scheduling In Go: add %d ints", Size: 10_000_000, Originals: both, Start: add},
		{Name: "sort", Title: "Scheduling In Go: bubble sort of %d ints", Size: 5000, Originals: both, Start: bubble},
		{Name: "search", Title: "Scheduling In Go: search %d feeds", Size: 1000, Originals: []string{sequential, pool}, Start: search},
	} {
		one := e
		one.Name, one.Title, one.OneThread = e.Name+"-1", e.Title+", one thread", true
		all = append(all, e, one)
	}
	all = append(all, []Experiment{
		{
			Name: "rss", Title: "Garbage Collection In Go: count a word in %d files", Size: 4000,
			Originals: []string{sequential, fanOut, pool}, Prepare: writeFeeds, Start: countWord,
		},
		// The article's schedtrace is a way of watching, with no result to rerun.
		{Name: "sum-small", Title: "Zenn: sum %d ints", Size: 1000, Originals: both, Start: add},
		{Name: "sum-large", Title: "Zenn: sum %d ints", Size: 1_000_000, Originals: both, Start: add},
		{
			Name: "http", Title: "Zenn: %d HTTP requests", Size: 2000,
			Originals: []string{hundred}, Limits: []int{10, 25, 50, 100, 200, 500, 1000}, Start: requests,
		},
		{
			Name: "chan", Title: "GO and chan: hash %d lines", Size: 10_000_000, Long: true,
			Originals: []string{ideal, plainChannel, tunedChannel, batches}, Limits: []int{1, 2, 3, 4, 8, 16, 64}, Start: hashLines,
		},
	}...)
	for i := range all {
		if all[i].Limits == nil {
			all[i].Limits = limits
		}
	}
	return all
}

// loop is the job of calling task for each index below n.
func loop(n int, task func(i int) error) Job {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	// keepFirst lets hand-written code ignore errors, as the sources' does.
	keepFirst := func(run func(do func(int))) (first error) {
		var once sync.Once
		run(func(i int) {
			if err := task(i); err != nil {
				once.Do(func() { first = err })
			}
		})
		return first
	}
	fixed := func(limit int) error { return keepFirst(func(do func(int)) { hand.Each(n, limit, do) }) }
	return Job{
		Originals: map[string]func() error{
			sequential: func() error {
				return keepFirst(func(do func(int)) {
					for i := range n {
						do(i)
					}
				})
			},
			fanOut: func() error {
				return keepFirst(func(do func(int)) {
					var wg sync.WaitGroup
					for i := range n {
						wg.Go(func() { do(i) })
					}
					wg.Wait()
				})
			},
			pool: func() error { return fixed(cores) },
		},
		Fixed: fixed,
		Flyball: func(opts ...flyball.Option) error {
			return flyball.ForEach(context.Background(), items, func(_ context.Context, i int) error { return task(i) }, opts...)
		},
	}
}

func expect(got, want int) error {
	if got != want {
		return fmt.Errorf("wrong result: got %d, want %d", got, want)
	}
	return nil
}
