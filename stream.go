package flyball

import (
	"context"
	"iter"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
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
	s, err := configureStage("Stream", config.Stream, in, opts)
	if err != nil {
		return failed[R](err)
	}
	return engine.Stream(s, in, fn)
}

// Batch is [Stream] for work that takes many items in a call, such as a bulk
// insert. It tunes the size of batches and their concurrency together, for items
// a second, within [WithMaxBatch] and [WithMaxWait].
//
// It yields a result for each batch, in order, which makes each a safe point to
// commit. The slice is fn's to keep. An error's Index is its batch's first item.
//
// A batch that is refused as [Overloaded] may be too large, so it is halved until
// it gets through, and later batches keep to that size.
func Batch[T, R any](in Source[T], fn func(context.Context, []T) (R, error), opts ...Option) Source[R] {
	if fn == nil {
		return failed[R](nilFunc("Batch", "fn"))
	}
	s, err := configureStage("Batch", config.Batch, in, opts)
	if err != nil {
		return failed[R](err)
	}
	return engine.Batch(s, in, fn)
}

// Flatten returns a source of the items in each of in's slices, so that a stage can
// yield none or several for each of its own. Errors are passed on as they are.
func Flatten[T any](in Source[[]T]) Source[T] {
	if in == nil {
		return failed[T](nilFunc("Flatten", "in"))
	}
	return func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			for items, err := range in(ctx) {
				if !yieldEach(ctx, items, err, yield) {
					return
				}
			}
		}
	}
}

// yieldEach yields items, or err in their place. It reports whether to go on.
func yieldEach[T any](ctx context.Context, items []T, err error, yield func(T, error) bool) bool {
	var zero T
	if err != nil {
		return yield(zero, err)
	}
	for _, item := range items {
		if ctx.Err() != nil {
			yield(zero, engine.ContextError(ctx))
			return false
		}
		if !yield(item, nil) {
			return false
		}
	}
	return true
}

func configureStage[T any](caller string, k config.Kind, in Source[T], opts []Option) (*engine.Settings, error) {
	if in == nil {
		return nil, nilFunc(caller, "in")
	}
	return configureFor[T](caller, k, opts)
}
