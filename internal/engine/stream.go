package engine

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync/atomic"
)

// defaultMaxBatch is past the point where most sinks gain. A larger batch holds
// more memory, and loses more work to one error.
const defaultMaxBatch = 10_000

// A Source is a flyball.Source.
type Source[T any] = func(context.Context) iter.Seq2[T, error]

// Stream is flyball.Stream.
func Stream[T, R any](s *Settings, in Source[T], fn func(context.Context, T) (R, error)) Source[R] {
	return newStage("Stream", s, in, false, func(ctx context.Context, items []T, results []R, stop interrupt) (int, error) {
		var zero T
		for i, item := range items {
			if stop.raised() {
				return i, nil
			}
			r, err := fn(ctx, item)
			if err != nil {
				return i, err
			}
			items[i], results[i] = zero, r
		}
		return len(items), nil
	})
}

// Batch is flyball.Batch.
func Batch[T, R any](s *Settings, in Source[T], fn func(context.Context, []T) (R, error)) Source[R] {
	return newStage("Batch", s, in, true, func(ctx context.Context, items []T, results []R, _ interrupt) (int, error) {
		r, err := fn(ctx, slices.Clone(items)) // a retry must not see what fn did to its slice
		if err != nil {
			return 0, err
		}
		clear(items)
		results[0] = r
		return len(items), nil
	})
}

// stagesBuilt numbers the stages of the process, for recordings.
var stagesBuilt atomic.Int64

// newStage returns a source that runs a new stage each time that it is ranged over.
func newStage[T, R any](kind string, s *Settings, in Source[T], whole bool, process processor[T, R]) Source[R] {
	entry := stageEntry{name: cmp.Or(s.Gate.Name, kind), number: int(stagesBuilt.Add(1))}
	meter := s.Monitor.add(entry.name)
	most := maxBuffer
	if whole {
		most = cmp.Or(s.MaxBatch, defaultMaxBatch)
	}
	most = min(most, cmp.Or(s.Buffer, most))
	return func(ctx context.Context) iter.Seq2[R, error] {
		return func(yield func(R, error) bool) {
			run := &stage[T, R]{process: process, needOf: needOf[T](s), entry: entry}
			run.begin(ctx, s)
			run.setUp(run, whole, most)
			run.meter, run.splits = meter, whole
			run.run(in, yield)
		}
	}
}
