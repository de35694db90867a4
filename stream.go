package flyball

import (
	"cmp"
	"context"
	"iter"
	"time"
)

// Stream returns a stage that calls fn for each item of in, as many at once as
// pays, and yields the results in input order. Stages chain into pipelines, and
// each finds its own workers, buffer and hand-over batch. Nothing runs until the
// result is ranged over, and each range runs it afresh.
//
// An error of fn is yielded in its item's place, in an [*ItemError]; one of in is
// passed on as it is. Unless [ContinueOnError] is set, no later item starts, and
// the stream ends once the earlier items and the error have been yielded.
// With [Unordered] an error does not wait for the earlier items.
func Stream[T, R any](in Source[T], fn func(context.Context, T) (R, error), opts ...Option) Source[R] {
	if fn == nil {
		return failed[R](nilFunc("Stream", "fn"))
	}
	return newStage("Stream", forStream, in, opts, func(ctx context.Context, cells []cell[T, R], a alarm) (int, error) {
		for i := range cells {
			c := &cells[i]
			if a.rung() {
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

const (
	// defaultMaxBatch is past the point where most sinks gain. A larger batch holds
	// more memory, and loses more work to one error.
	defaultMaxBatch = 10_000

	// defaultMaxWait trades the delay of a trickle's items against calls for few of them.
	defaultMaxWait = 10 * time.Millisecond
)

// Batch is [Stream] for work that takes many items in a call, such as a bulk
// insert. It tunes the size of batches and their concurrency together, for items
// a second, within [WithMaxBatch] and [WithMaxWait].
//
// It yields a result for each batch, in order, which makes each a safe point to
// commit. The slice is fn's to keep. An error's Index is its batch's first item.
func Batch[T, R any](in Source[T], fn func(context.Context, []T) (R, error), opts ...Option) Source[R] {
	if fn == nil {
		return failed[R](nilFunc("Batch", "fn"))
	}
	return newStage("Batch", forBatch, in, opts, func(ctx context.Context, cells []cell[T, R], _ alarm) (int, error) {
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

func newStage[T, R any](caller string, k kind, in Source[T], opts []Option, process processor[T, R]) Source[R] {
	if in == nil {
		return failed[R](nilFunc(caller, "in"))
	}
	c, err := configure(caller, k, opts)
	if err != nil {
		return failed[R](err)
	}
	name, number := cmp.Or(c.name, caller), int(stagesBuilt.Add(1))
	meter := c.monitor.add(name)
	return func(ctx context.Context) iter.Seq2[R, error] {
		return func(yield func(R, error) bool) {
			s := &stage[T, R]{process: process, meter: meter, entry: stageEntry{name: name, number: number}}
			most := maxBuffer
			if k == forBatch {
				most = cmp.Or(c.maxBatch, defaultMaxBatch)
			}
			s.setUp(ctx, c.afresh(), s, k == forBatch, min(most, cmp.Or(c.buffer, most)))
			s.run(in, yield)
		}
	}
}
