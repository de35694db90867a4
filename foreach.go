package flyball

import (
	"context"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
)

// ForEach calls fn for each item, as many at once as pays, and returns when all
// calls have. The first error cancels the rest and is returned in an [*ItemError].
//
// Quick items run in chunks, and a loop too small to gain runs on the caller's
// goroutine alone.
func ForEach[T any](ctx context.Context, items []T, fn func(context.Context, T) error, opts ...Option) error {
	if fn == nil {
		return nilFunc("ForEach", "fn")
	}
	s, err := configureFor[T]("ForEach", config.Loop, opts)
	if err != nil {
		return err
	}
	return engine.ForEach(ctx, s, items, fn)
}

// Map is [ForEach] with a result for each item, in input order. The slice has
// its full length even after an error, with zeros where items gave no result.
// [WithFinished] says which those are.
func Map[T, R any](ctx context.Context, items []T, fn func(context.Context, T) (R, error), opts ...Option) ([]R, error) {
	results := make([]R, len(items))
	if fn == nil {
		return results, nilFunc("Map", "fn")
	}
	s, err := configureFor[T]("Map", config.Loop, opts)
	if err != nil {
		return results, err
	}
	return results, engine.Map(ctx, s, items, results, fn)
}
