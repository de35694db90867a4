package main

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
)

const soakUsage = `go run . soak [flags]

Runs loops, groups, errgroups and a shared Limiter through cancellations, errors,
refusals, panics and shifts of capacity, using little CPU. Fails if goroutines or
the heap grew, a slot leaked, a call hung or a callback outlived its call.`

const (
	soakCallers = 4
	// heapSlack allows for what the runtime keeps after a new peak of goroutines.
	heapSlack = 512 << 10
)

func soakCommand(args []string) error {
	fs := newFlags(soakUsage)
	length := fs.duration("length", 15*time.Minute, time.Millisecond, 1000*time.Hour, "length of the soak, after a warm-up of up to 10 s")
	fs.parse(args)
	if err := capMemory(); err != nil {
		return err
	}

	s := &soak{shared: flyball.NewLimiter(), start: time.Now()}
	idle := runtime.NumGoroutine()
	// Pools and caches fill during the warm-up, which is no leak.
	if err := s.churn(min(*length, 10*time.Second)); err != nil {
		return err
	}
	first := s.footprint()
	last := first
	for end := time.Now().Add(*length); time.Now().Before(end); {
		if err := s.churn(min(time.Until(end), time.Minute)); err != nil {
			return err
		}
		last = s.footprint()
		log.Printf("%v: %d calls, %d goroutines, heap %d KiB",
			time.Since(s.start).Round(time.Second), last.calls, last.goroutines, last.heap>>10)
	}

	t := &table{{"when", "calls", "attempts", "refused", "goroutines", "heap"}}
	t.add(first.cells("start")...)
	t.add(last.cells("end")...)
	fmt.Printf("%s; %v.\n\n%v", platform(), *length, t)
	switch stats := s.shared.Stats(); {
	case last.goroutines > idle:
		return fmt.Errorf("goroutines grew from %d to %d", idle, last.goroutines)
	case last.heap > first.heap+heapSlack:
		return fmt.Errorf("the heap grew by %d KiB", (last.heap-first.heap)>>10)
	case stats.InFlight != 0 || stats.Waiting != 0:
		return fmt.Errorf("the idle Limiter has %d in flight and %d waiting", stats.InFlight, stats.Waiting)
	}
	return nil
}

// churn makes random calls for d, and waits for the last of them.
func (s *soak) churn(d time.Duration) error {
	const hangAfter = 2 * time.Minute
	hung := time.AfterFunc(d+hangAfter, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprint("a call has hung for ", hangAfter))
	})
	defer hung.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	g, ctx := errgroup.WithContext(ctx)
	for range soakCallers {
		g.Go(func() error {
			for ctx.Err() == nil {
				if err := s.call(); err != nil {
					return err
				}
				time.Sleep(20 * time.Millisecond)
			}
			return nil
		})
	}
	return g.Wait()
}

type footprint struct {
	calls, attempts, refused int64
	goroutines               int
	heap                     uint64
}

func (s *soak) footprint() footprint {
	// A goroutine that has signalled its end may not have exited yet.
	time.Sleep(100 * time.Millisecond)
	runtime.GC()
	runtime.GC() // The second empties sync.Pools.
	var mem runtime.MemStats
	runtime.ReadMemStats(&mem)
	return footprint{s.calls.Load(), s.attempts.Load(), s.refused.Load(), runtime.NumGoroutine(), mem.HeapAlloc}
}

func (f footprint) cells(when string) []string {
	return []string{
		when, fmt.Sprint(f.calls), fmt.Sprint(f.attempts), fmt.Sprint(f.refused),
		strconv.Itoa(f.goroutines), fmt.Sprintf("%d KiB", f.heap>>10),
	}
}
