package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
	flygroup "github.com/flyball-go/flyball/errgroup"
)

const guardsUsage = `go run . guards [flags]

Runs programs that could run out of memory, file descriptors or threads, with
flyball and with a pool of 32. Each run has a process of its own.`

const (
	guardsChildName = "guards-child"
	guardsTimeout   = time.Minute
)

// A guardsRun is one program under one contender.
type guardsRun struct {
	Program string
	Pool    bool
}

type guardsResult struct {
	Took     time.Duration
	InFlight int64 // at the most
	PeakRSS  int64
}

func guardsCommand(args []string) error {
	fs := newFlags(guardsUsage)
	programs := choose(fs, "programs", "which to run", guardedPrograms, func(p guardedProgram) string { return p.name })
	withPool := fs.Bool("pool", true, "run the pool of 32 too")
	fs.parse(args)

	t := &table{{"program", "limit", "contender", "time", "most in flight", "peak RSS", "died"}}
	for _, p := range *programs {
		for _, pool := range []bool{false, true} {
			if pool && !*withPool {
				continue
			}
			c := child{command: guardsChildName, answers: 1, timeout: guardsTimeout}
			if p.goMemLimit > 0 {
				c.env = []string{fmt.Sprint("GOMEMLIMIT=", p.goMemLimit)}
			}
			results, died, err := isolate[guardsResult](c, guardsRun{p.name, pool})
			if err != nil {
				return err
			}
			row := []string{p.name, p.limit(), "flyball", "-", "-", "-", cmp.Or(died, "no")}
			if pool {
				row[2] = "pool of 32"
			}
			for _, r := range results {
				row[3], row[4], row[5] = nanoseconds(float64(r.Took)), fmt.Sprint(r.InFlight), mebibytes(float64(r.PeakRSS))
			}
			log.Print(row)
			t.add(row...)
		}
	}
	fmt.Printf("%s; one run each.\n\n%v", platform(), t)
	return nil
}

func guardsChild(run guardsRun) (guardsResult, error) {
	for _, p := range guardedPrograms {
		if p.name == run.Program {
			return p.run(run.Pool)
		}
	}
	return guardsResult{}, fmt.Errorf("unknown program %q", run.Program)
}

// A guardedProgram runs items under one limit, which is the field that is set.
type guardedProgram struct {
	name  string
	items int
	task  func(item int) error

	goMemLimit, memoryLimit int64
	files, threads          int

	errgroup bool // in place of ForEach
	limiters int  // that run at once and share out the items, if more than one
}

func (p guardedProgram) limit() string {
	switch {
	case p.goMemLimit > 0:
		return "GOMEMLIMIT " + mebibytes(float64(p.goMemLimit))
	case p.memoryLimit > 0:
		return "WithMemoryLimit " + mebibytes(float64(p.memoryLimit))
	case p.files > 0:
		return fmt.Sprint(p.files, " files")
	case p.threads > 0:
		return fmt.Sprint(p.threads, " threads")
	}
	return "none"
}

func (p guardedProgram) run(pool bool) (guardsResult, error) {
	if p.threads > 0 {
		debug.SetMaxThreads(p.threads)
	}
	if p.files > 0 {
		if err := limitFiles(p.files); err != nil {
			return guardsResult{}, err
		}
	}
	var inFlight, most atomic.Int64
	task := func(item int) error {
		if n := inFlight.Add(1); n > most.Load() {
			most.Store(n)
		}
		defer inFlight.Add(-1)
		return p.task(item)
	}

	began := time.Now()
	errs := make([]error, max(p.limiters, 1))
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = p.loop(pool, fmt.Sprint("loop ", i), p.items/len(errs), task) })
	}
	wg.Wait()
	r := guardsResult{Took: time.Since(began), InFlight: most.Load()}
	var err error
	r.PeakRSS, err = peakRSS()
	return r, errors.Join(errors.Join(errs...), err)
}

func (p guardedProgram) loop(pool bool, name string, n int, task func(int) error) error {
	var group interface {
		Go(func() error)
		Wait() error
	}
	switch {
	case pool:
		g := new(errgroup.Group)
		g.SetLimit(guessedPool)
		group = g
	case p.errgroup:
		group = new(flygroup.Group)
	default:
		items := make([]int, n)
		for i := range items {
			items[i] = i
		}
		opts := []flyball.Option{flyball.WithName(name)} // so that each loop has a limiter of its own
		if p.memoryLimit > 0 {
			opts = append(opts, flyball.WithMemoryLimit(p.memoryLimit))
		}
		return flyball.ForEach(context.Background(), items, func(_ context.Context, i int) error { return task(i) }, opts...)
	}
	for i := range n {
		group.Go(func() error { return task(i) })
	}
	return group.Wait()
}
