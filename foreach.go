package flyball

import "context"

// ForEach calls fn for each item, as many at once as pays, and returns when all
// calls have. The first error cancels the rest and is returned in an [*ItemError].
//
// Quick items run in chunks, and a loop too small to gain runs on the caller's
// goroutine alone.
func ForEach[T any](ctx context.Context, items []T, fn func(context.Context, T) error, opts ...Option) error {
	if fn == nil {
		return nilFunc("ForEach", "fn")
	}
	c, err := configure("ForEach", forLoop, opts)
	if err != nil {
		return err
	}
	return runLoop(ctx, c, len(items), false, bodyFunc(func(ctx context.Context, lo, hi int, a alarm) (int, error) {
		for i, item := range items[lo:hi] {
			if a.rung() {
				return lo + i, nil
			}
			if err := fn(ctx, item); err != nil {
				return lo + i, err
			}
		}
		return hi, nil
	}))
}

// Map is [ForEach] with a result for each item, in input order. The slice has
// its full length even after an error, with zeros where items gave no result.
func Map[T, R any](ctx context.Context, items []T, fn func(context.Context, T) (R, error), opts ...Option) ([]R, error) {
	results := make([]R, len(items))
	if fn == nil {
		return results, nilFunc("Map", "fn")
	}
	c, err := configure("Map", forLoop, opts)
	if err != nil {
		return results, err
	}
	return results, runLoop(ctx, c, len(items), false, bodyFunc(func(ctx context.Context, lo, hi int, a alarm) (int, error) {
		for i := lo; i < hi; i++ {
			if a.rung() {
				return i, nil
			}
			r, err := fn(ctx, items[i])
			if err != nil {
				return i, err
			}
			results[i] = r
		}
		return hi, nil
	}))
}

type bodyFunc func(ctx context.Context, lo, hi int, a alarm) (int, error)

func (f bodyFunc) run(ctx context.Context, lo, hi int, a alarm) (int, error) {
	return f(ctx, lo, hi, a)
}
