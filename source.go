package flyball

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/flyball-go/flyball/internal/engine"
)

// A Source is a lazy sequence of items and errors. It takes a context, so that a
// break or an error downstream reaches it while it is blocked. Stages read ahead,
// so it must not reuse what it has yielded.
type Source[T any] func(context.Context) iter.Seq2[T, error]

// All returns the items, for a range loop. When that ends or breaks, every
// callback and source behind it has returned.
func (s Source[T]) All(ctx context.Context) iter.Seq2[T, error] {
	if s == nil {
		return failed[T](nilFunc("Source.All", "the Source"))(ctx)
	}
	return s(ctx)
}

// failed is a source of one error.
func failed[T any](err error) Source[T] {
	return func(context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			var zero T
			yield(zero, err)
		}
	}
}

// FromSlice returns a source of items.
func FromSlice[T any](items []T) Source[T] { return FromSeq(slices.Values(items)) }

// FromSeq returns a source of what seq yields. It sees the end of its context
// only between items.
func FromSeq[T any](seq iter.Seq[T]) Source[T] {
	if seq == nil {
		return failed[T](nilFunc("FromSeq", "seq"))
	}
	return FromSeq2(func(yield func(T, error) bool) {
		seq(func(item T) bool { return yield(item, nil) })
	})
}

// FromSeq2 is [FromSeq] for a sequence that can fail.
func FromSeq2[T any](seq iter.Seq2[T, error]) Source[T] {
	if seq == nil {
		return failed[T](nilFunc("FromSeq2", "seq"))
	}
	return func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			var zero T
			if ctx.Err() != nil {
				yield(zero, engine.ContextError(ctx))
				return
			}
			seq(func(item T, err error) bool {
				if ctx.Err() != nil {
					yield(zero, engine.ContextError(ctx))
					return false
				}
				return yield(item, err)
			})
		}
	}
}

// FromChan returns a source of what ch delivers until it is closed. If a stream
// ends early, the items that it had read ahead are gone from ch.
func FromChan[T any](ch <-chan T) Source[T] {
	if ch == nil {
		return failed[T](errors.New("flyball.FromChan: ch is a nil channel"))
	}
	return func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			for ctx.Err() == nil {
				select {
				case item, ok := <-ch:
					if !ok || !yield(item, nil) {
						return
					}
				case <-ctx.Done():
				}
			}
			var zero T
			yield(zero, engine.ContextError(ctx))
		}
	}
}

// Chan sends the items to a channel, which it closes when they run out. Call
// stop when you have finished with the channel: it ends the source if that is
// still going, waits for it, and returns the errors that it had yielded. A panic
// in the source is raised by stop.
func (s Source[T]) Chan(ctx context.Context) (items <-chan T, stop func() error) {
	return engine.Chan(ctx, &defaults, s.All)
}
