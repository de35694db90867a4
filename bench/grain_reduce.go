package main

import (
	"cmp"
	"context"
	"runtime"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

func (g *grainStudy) reduceSmall() error {
	h := sumHeat("Reduce, 1,000 ints", 1000)
	times, err := g.show(h, g.quickReps())
	if err == nil {
		g.atMost(h.title, "time ÷ the plain loop's", times[2].ns/times[0].ns, 1.5)
	}
	return err
}

func (g *grainStudy) reduceLarge() error {
	h := sumHeat("Reduce, 10,000,000 ints", 10_000_000)
	times, err := g.show(h, g.quickReps())
	if err != nil {
		return err
	}
	g.atMost(h.title, "time ÷ a split by hand's", times[2].ns/times[1].ns, 1.1)
	h.title, h.threads = h.title+", one thread", 1
	times, err = g.show(h, g.quickReps())
	if err == nil {
		g.atMost(h.title, "time ÷ the plain loop's", times[2].ns/times[0].ns, 1.03)
	}
	return err
}

func sumHeat(title string, n int) heat {
	ints := workload.Ints(n)
	want, shares := workload.Sum(ints), runtime.GOMAXPROCS(0)
	return heat{title: title, entrants: []entrant{
		{"plain loop", func() error { return expect(workload.Sum(ints), want) }},
		{"split by hand", func() error {
			return expect(hand.Split(n, shares, func(lo, hi int) int { return workload.Sum(ints[lo:hi]) }), want)
		}},
		{"flyball", func() error {
			got, err := flyball.Reduce(context.Background(), n, func(_ context.Context, lo, hi int) (int, error) {
				return workload.Sum(ints[lo:hi]), nil
			}, func(a, b int) int { return a + b })
			return cmp.Or(err, expect(got, want))
		}},
	}}
}
