package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

func (g *grainStudy) pipeline() error {
	rate := workload.Calibrate()
	compute := func(x uint64) uint64 { workload.Burn(50*time.Microsecond, rate); return x }
	wait := func(x uint64) uint64 { time.Sleep(5 * time.Millisecond); return x }
	// That is about a second and a half of work for each core.
	items := collect(workload.Ints(15_000*runtime.GOMAXPROCS(0)), func(i int) uint64 { return uint64(i) })
	var want checksum
	for _, x := range items {
		want.add(x)
	}

	byHand := func(items []uint64, s []int) (sum checksum) {
		waiters, workers, buffer := s[0], s[1], s[2]
		first := hand.Ordered(slices.Values(items), workers, buffer, compute)
		for x := range hand.Ordered(hand.Ordered(first, waiters, buffer, wait), workers, buffer, compute) {
			sum.add(x)
		}
		return sum
	}
	// Fixed sizes have nothing to learn, so part of the job ranks them.
	w := 64 * runtime.GOMAXPROCS(0)
	best, err := tune(func(s []int) error { byHand(items[:len(items)/3], s); return nil },
		axis{[]int{w / 4, w / 2, w, 2 * w, 4 * w, 8 * w}, 2 * w}, workersAxis(), axis{[]int{16, 128, 1024}, 128})
	if err != nil {
		return err
	}
	stage := func(in flyball.Source[uint64], f func(uint64) uint64) flyball.Source[uint64] {
		return flyball.Stream(in, func(_ context.Context, x uint64) (uint64, error) { return f(x), nil })
	}
	h := heat{title: fmt.Sprintf("Pipeline of 50 µs CPU, 5 ms wait, 50 µs CPU; %d items", len(items)), entrants: []entrant{
		{fmt.Sprintf("best fixed (%d, %d and %[1]d workers, buffers %[3]d)", best[1], best[0], best[2]), func() error {
			return expect(byHand(items, best), want)
		}},
		{"flyball", func() error {
			sum, err := drain(stage(stage(stage(flyball.FromSlice(items), compute), wait), compute))
			return cmp.Or(err, expect(sum, want))
		}},
	}}
	return g.againstBest(h)
}
