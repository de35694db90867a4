package published

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/workload"
)

const (
	ideal        = "ideal: no hand-over"
	plainChannel = "plain channel"
	tunedChannel = "buffer of 10,000, 2 × GOMAXPROCS workers"
	batches      = "batches of 1,000"
)

// hashLines has three consumers, as published. The buffers are our choice, and
// the sweep, of workers behind a buffer of 1,000, does the rest of the tuning.
// Only flyball keeps the order, since it does so unless given an option.
func hashLines(_ string, n int) (Job, error) {
	const consumers = 3
	one := func(line []byte) { workload.HashLine(line) }
	many := func(lines [][]byte) {
		for _, line := range lines {
			one(line)
		}
	}
	return Job{
		Originals: map[string]func() error{
			ideal: func() error {
				return expect(hand.Split(n, consumers, func(lo, hi int) int {
					for line := range workload.Lines(hi - lo) {
						one(line)
					}
					return hi - lo
				}), n)
			},
			plainChannel: func() error { consume(workload.Lines(n), consumers, 0, one); return nil },
			tunedChannel: func() error { consume(workload.Lines(n), 2*runtime.GOMAXPROCS(0), 10_000, one); return nil },
			batches:      func() error { consume(hand.Batches(workload.Lines(n), 1000), consumers, consumers, many); return nil },
		},
		Fixed: func(limit int) error { consume(workload.Lines(n), limit, 1000, one); return nil },
		Flyball: func(opts ...flyball.Option) error {
			hash := func(_ context.Context, line []byte) (uint64, error) { return workload.HashLine(line), nil }
			got := 0
			for _, err := range flyball.Stream(flyball.FromSeq(workload.Lines(n)), hash, opts...).All(context.Background()) {
				if err != nil {
					return err
				}
				got++
			}
			return expect(got, n)
		},
	}, nil
}

func consume[T any](in iter.Seq[T], workers, buffer int, fn func(T)) {
	items := make(chan T, buffer)
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for item := range items {
				fn(item)
			}
		})
	}
	for item := range in {
		items <- item
	}
	close(items)
	wg.Wait()
}
