package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/workload"
)

// manyThreads is the GOMAXPROCS of the contention profile, whatever the machine has.
const manyThreads = 32

// contention counts how often workers meet at a lock. It times nothing, since the threads may outnumber the cores.
func (g *grainStudy) contention() error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(manyThreads))
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	rate := workload.Calibrate()
	burn := func(d time.Duration) func() { return func() { workload.Burn(d, rate) } }
	t := &table{{"work", "items", "items for each turn at the lock", "waits for a lock", "items for each wait"}}
	for _, c := range []struct {
		name  string
		run   func(items []int, fn func(context.Context, int) error) error
		items int
		work  func()
	}{
		{"ForEach, empty items", viaForEach, 5_000_000, func() {}},
		{"ForEach, 2 µs", viaForEach, 1_000_000, burn(2 * time.Microsecond)},
		{"ForEach, 50 µs", viaForEach, 50_000, burn(50 * time.Microsecond)},
		{"ForEach, waits of 1 ms", viaForEach, 1_000_000, func() { time.Sleep(time.Millisecond) }},
		{"Stream, 2 µs", viaStream, 1_000_000, burn(2 * time.Microsecond)},
	} {
		// A worker gets a new context at each turn, so those count the turns with no shared counter.
		given, before := make([]context.Context, c.items), lockWaits()
		err := c.run(workload.Ints(c.items), func(ctx context.Context, i int) error {
			c.work()
			given[i] = ctx
			return nil
		})
		if err != nil {
			return err
		}
		waits, turns := lockWaits()-before, map[context.Context]bool{}
		for _, ctx := range given {
			turns[ctx] = true
		}
		t.add(c.name, fmt.Sprint(c.items), fmt.Sprint(c.items/len(turns)), fmt.Sprint(waits), fmt.Sprint(int64(c.items)/max(waits, 1)))
	}
	t.print(fmt.Sprint("Contention at GOMAXPROCS ", manyThreads))
	return nil
}

func viaForEach(items []int, fn func(context.Context, int) error) error {
	return flyball.ForEach(context.Background(), items, fn)
}

func viaStream(items []int, fn func(context.Context, int) error) error {
	_, err := drain(flyball.Stream(flyball.FromSlice(items), func(ctx context.Context, i int) (uint64, error) { return 0, fn(ctx, i) }))
	return err
}

// lockWaits is the waits that the mutex profile has seen for the library's own locks.
func lockWaits() (waits int64) {
	n, _ := runtime.MutexProfile(nil)
	records := make([]runtime.BlockProfileRecord, 2*n) // with room for those that come meanwhile
	n, _ = runtime.MutexProfile(records)
	for _, r := range records[:min(n, len(records))] {
		frames := runtime.CallersFrames(r.Stack())
		unlock, _ := frames.Next()
		owner, _ := frames.Next()
		if strings.HasPrefix(unlock.Function, "sync.") && strings.Contains(owner.Function, "flyball/internal/") {
			waits += r.Count
		}
	}
	return waits
}
