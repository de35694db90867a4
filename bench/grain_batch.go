package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

// A sink serves a few calls at once and queues the rest, as a database does.
type sink struct {
	workers          int
	perCall, perItem time.Duration
}

func (g *grainStudy) batch() error {
	const us, ms = time.Microsecond, time.Millisecond
	for _, s := range []sink{{4, 2 * ms, 20 * us}, {2, 5 * ms, 5 * us}, {8, ms, 100 * us}} {
		h, err := s.heat()
		if err != nil {
			return err
		}
		times, err := g.show(h, g.reps)
		if err != nil {
			return err
		}
		g.atLeast(h.title, "rate ÷ the best fixed", times[0].ns/times[1].ns, 1)
	}
	return nil
}

func (s sink) heat() (heat, error) {
	// The job would take 1.2 s if calls were free.
	items := workload.Ints(s.workers * int(1200*time.Millisecond/s.perItem))
	busy := make(chan struct{}, s.workers)
	insert := func(batch []int) int {
		busy <- struct{}{}
		time.Sleep(s.perCall + time.Duration(len(batch))*s.perItem)
		<-busy
		return len(batch)
	}
	byHand := func(settings []int) error {
		total, size, workers := 0, settings[0], settings[1]
		for n := range hand.Ordered(slices.Chunk(items, size), workers, workers, insert) {
			total += n
		}
		return expect(total, len(items))
	}
	best, err := tune(byHand,
		axis{[]int{30, 100, 300, 1000, 3000, 10_000, 30_000}, 3000},
		axis{[]int{s.workers * 3 / 4, s.workers, 2 * s.workers}, s.workers})
	title := fmt.Sprintf("Batch, a sink of %d workers at %v a call and %v an item; %d items", s.workers, s.perCall, s.perItem, len(items))
	return heat{title: title, entrants: []entrant{
		{fmt.Sprintf("best fixed (size %d, %d workers)", best[0], best[1]), func() error { return byHand(best) }},
		{"flyball", func() error {
			total, call := 0, func(_ context.Context, batch []int) (int, error) { return insert(batch), nil }
			for n, err := range flyball.Batch(flyball.FromSlice(items), call).All(context.Background()) {
				if err != nil {
					return err
				}
				total += n
			}
			return expect(total, len(items))
		}},
	}}, err
}
