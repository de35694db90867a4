package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const (
	childCommandName = "child"
	memoryCap        = 3 << 30
)

// A spec describes one run.
type spec struct {
	Params    workload.Params
	Env       workload.Env
	Contender string
	Limit     int      // for the fixed contender
	Windows   []window // in order of their ends; the last ends the run

	MaxRSS      int64 // if set, the run dies past this peak
	MemoryLimit int64 // if set, given to flyball.WithMemoryLimit
	GoMemLimit  int64 // if set, the child's GOMEMLIMIT
}

func (s spec) length() time.Duration { return s.Windows[len(s.Windows)-1].To }

// childCommand reads a spec and prints a measure as each window ends, so that
// a run that dies late keeps its early results.
func childCommand([]string) error {
	var s spec
	if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return err
	}
	if err := capMemory(); err != nil {
		return err
	}
	if s.MaxRSS > 0 {
		go watchRSS(s.MaxRSS)
	}
	task, err := workload.New(s.Params, s.Env)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r := &recorder{meter: newMeter(s.length()), windows: s.Windows, maxRSS: s.MaxRSS, finish: cancel, start: time.Now()}
	for _, w := range s.Windows {
		time.AfterFunc(w.To, r.report)
	}
	err = contend(ctx, s, r.wrap(task))
	if ctx.Err() == nil {
		return fmt.Errorf("stopped early: %w", err)
	}
	return nil
}

// A recorder meters a task and reports on each window.
type recorder struct {
	meter  meter
	start  time.Time
	maxRSS int64
	finish func()
	due    atomic.Int64 // no report is due before this

	mu      sync.Mutex
	windows []window // not yet reported
}

func (r *recorder) wrap(task workload.Task) workload.Task {
	return func() error {
		r.meter.begin(time.Since(r.start))
		err := task()
		at := time.Since(r.start)
		r.meter.end(at, err)
		// With thousands of goroutines runnable, the timer waits behind them all.
		if int64(at) >= r.due.Load() {
			r.report()
		}
		return err
	}
}

func (r *recorder) report() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.windows) > 0 && time.Since(r.start) >= r.windows[0].To {
		r.print(r.windows[0])
		r.windows = r.windows[1:]
	}
	if len(r.windows) > 0 {
		r.due.Store(int64(r.windows[0].To))
		return
	}
	r.due.Store(math.MaxInt64)
	r.finish()
}

func (r *recorder) print(w window) {
	m := r.meter.measure(w)
	m.PeakRSS = checkRSS(r.maxRSS)
	if err := json.NewEncoder(os.Stdout).Encode(m); err != nil {
		log.Fatal(err)
	}
}

// checkRSS returns the peak RSS, or ends the process if that passes a limit.
func checkRSS(limit int64) int64 {
	peak, err := peakRSS()
	if err != nil {
		log.Fatal(err)
	}
	if limit > 0 && peak > limit {
		log.Fatalf("peak RSS passed %d MiB", limit>>20)
	}
	return peak
}

func watchRSS(limit int64) {
	for range time.Tick(20 * time.Millisecond) {
		checkRSS(limit)
	}
}
