package engine

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"
)

// defaultMaxBatch is past the point where most sinks gain. A larger batch holds
// more memory, and loses more work to one error.
const defaultMaxBatch = 10_000

// A Source is a flyball.Source.
type Source[T any] = func(context.Context) iter.Seq2[T, error]

// Stream is flyball.Stream.
func Stream[T, R any](s *Settings, in Source[T], fn func(context.Context, T) (R, error)) Source[R] {
	return newStage("Stream", s, in, false, func(ctx context.Context, cells []cell[T, R], stop interrupt) (int, error) {
		for i := range cells {
			c := &cells[i]
			if stop.raised() {
				return i, nil
			}
			if c.err != nil {
				continue
			}
			out, err := fn(ctx, c.in)
			if err != nil {
				return i, err
			}
			*c = cell[T, R]{out: out}
		}
		return len(cells), nil
	})
}

// Batch is flyball.Batch.
func Batch[T, R any](s *Settings, in Source[T], fn func(context.Context, []T) (R, error)) Source[R] {
	return newStage("Batch", s, in, true, func(ctx context.Context, cells []cell[T, R], _ interrupt) (int, error) {
		if cells[0].err != nil {
			return 1, nil //nolint:nilerr // an error of the source travels alone, in its cell
		}
		items := make([]T, len(cells))
		for i := range cells {
			items[i] = cells[i].in
		}
		out, err := fn(ctx, items)
		if err != nil {
			return 0, err
		}
		clear(cells)
		cells[0].out = out
		return len(cells), nil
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
			run := &stage[T, R]{process: process, entry: entry}
			run.meter = meter
			run.setUp(ctx, s, run, whole, most)
			run.run(in, yield)
		}
	}
}
