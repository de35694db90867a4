package main

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/flyball-go/flyball"
)

func (g *grainStudy) acquire() error {
	const work = "Acquire and Release"
	alone, err := g.show(acquireHeat(1), g.quickReps())
	if err != nil {
		return err
	}
	crowd, err := g.show(acquireHeat(64), g.quickReps())
	if err != nil {
		return err
	}
	// Rounding drops the harness's own few allocations, and no more.
	g.atMost(work, "allocations", math.Round(1000*alone[2].allocs)/1000, 0)
	g.atMost(work, "time ÷ failsafe-go's", alone[2].ns/alone[1].ns, 1.0/3)
	g.atMost(work, "time ÷ x/sync's (an aim)", alone[2].ns/alone[0].ns, 2)
	// No collapse is taken to mean no worse than the worse of the two peers.
	g.atMost(work+", 64 goroutines", "time ÷ the slower peer's", crowd[2].ns/max(crowd[0].ns, crowd[1].ns), 1)
	return nil
}

// acquireHeat has goroutines take a slot and give it straight back. Each
// limiter lasts for the whole heat.
func acquireHeat(goroutines int) heat {
	const pairs = 64_000
	repeat := func(pair func() error) func() error {
		return func() error {
			var g errgroup.Group
			for range goroutines {
				g.Go(func() (err error) {
					for i := 0; i < pairs/goroutines && err == nil; i++ {
						err = pair()
					}
					return err
				})
			}
			return g.Wait()
		}
	}
	ctx := context.Background()
	fixed := semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	adaptive := adaptivelimiter.NewBuilder[struct{}]().WithLimits(1, ceiling, peerInitialLimit).Build()
	limiter := flyball.NewLimiter()
	return heat{title: fmt.Sprintf("Acquire and Release, %d at once", goroutines), ops: pairs, entrants: []entrant{
		{"x/sync semaphore of GOMAXPROCS", repeat(func() error {
			err := fixed.Acquire(ctx, 1)
			if err == nil {
				fixed.Release(1)
			}
			return err
		})},
		{"failsafe-go", repeat(func() error {
			permit, err := adaptive.AcquirePermit(ctx)
			if err == nil {
				permit.Record()
			}
			return err
		})},
		{"flyball", repeat(func() error {
			permit, err := limiter.Acquire(ctx)
			if err == nil {
				permit.Release(nil)
			}
			return err
		})},
	}}
}
