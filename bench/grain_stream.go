package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

// A checksum depends on the order of what is added to it.
type checksum uint64

func (c *checksum) add(x uint64) { *c = 31**c + checksum(x) }

// drain ranges over a source and returns its checksum.
func drain(s flyball.Source[uint64]) (sum checksum, err error) {
	for x, err := range s.All(context.Background()) {
		if err != nil {
			return sum, err
		}
		sum.add(x)
	}
	return sum, nil
}

// workersAxis holds the pool sizes worth trying for work that only computes.
func workersAxis() axis {
	cores := runtime.GOMAXPROCS(0)
	return axis{[]int{(cores + 1) / 2, cores, 2 * cores, 4 * cores}, cores}
}

func (g *grainStudy) stream() error {
	const n = 200_000
	want := hashInTurn(n)
	best, err := tune(func(s []int) error { return expect(hashBatches(n, s[0], s[1]), want) },
		workersAxis(), axis{[]int{1, 4, 16, 64}, 4})
	if err != nil {
		return err
	}
	h := heat{title: "Stream, 200,000 lines hashed in order", entrants: []entrant{
		{"sequential", func() error { return expect(hashInTurn(n), want) }},
		{"plain channel", func() error {
			var sum checksum
			for x := range hand.Ordered(workload.Lines(n), runtime.GOMAXPROCS(0), 0, workload.HashLine) {
				sum.add(x)
			}
			return expect(sum, want)
		}},
		{fmt.Sprintf("batches of 1,000 (%d workers, buffer %d)", best[0], best[1]), func() error {
			return expect(hashBatches(n, best[0], best[1]), want)
		}},
		{"flyball", func() error {
			sum, err := hashStream(n)
			return cmp.Or(err, expect(sum, want))
		}},
	}}
	times, err := g.show(h, g.reps)
	if err == nil {
		g.atMost(h.title, "time ÷ tuned batches'", times[3].ns/times[2].ns, 1)
	}
	return err
}

func hashInTurn(n int) (sum checksum) {
	for line := range workload.Lines(n) {
		sum.add(workload.HashLine(line))
	}
	return sum
}

func hashBatches(n, workers, buffer int) (sum checksum) {
	hash := func(lines [][]byte) []uint64 { return collect(lines, workload.HashLine) }
	for batch := range hand.Ordered(hand.Batches(workload.Lines(n), 1000), workers, buffer, hash) {
		for _, x := range batch {
			sum.add(x)
		}
	}
	return sum
}

func hashStream(n int) (checksum, error) {
	hash := func(_ context.Context, line []byte) (uint64, error) { return workload.HashLine(line), nil }
	return drain(flyball.Stream(flyball.FromSeq(workload.Lines(n)), hash))
}
