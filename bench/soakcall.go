package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/workload"
	"github.com/flyball-go/flyball/errgroup"
)

var errPlanted = errors.New("planted failure")

// A soak is the state that its calls share: a Limiter, and a server that
// refuses work past a shifting capacity.
type soak struct {
	shared *flyball.Limiter
	start  time.Time

	inFlight, calls, attempts, refused atomic.Int64
}

func (s *soak) serve(ctx context.Context) error {
	phases := [...]workload.Phase{
		{K: 40, Service: 10 * time.Millisecond},
		{K: 8, Service: 4 * time.Millisecond},
		{K: 80, Service: 40 * time.Millisecond},
	}
	phase := phases[int(time.Since(s.start)/workload.PhaseLength)%len(phases)]
	s.attempts.Add(1)
	defer s.inFlight.Add(-1)
	if s.inFlight.Add(1) > int64(phase.K) {
		s.refused.Add(1)
		return flyball.Overloaded(workload.ErrRefused)
	}
	select {
	case <-time.After(phase.Service/2 + rand.N(phase.Service)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// An itemFunc handles the item with a given index.
type itemFunc = func(ctx context.Context, i int) error

// call makes one random call, often with a fault planted in one item. It
// returns an error only for an outcome that nothing planted explains.
func (s *soak) call() (err error) {
	s.calls.Add(1)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var opts []flyball.Option
	if rand.N(2) == 0 {
		opts = append(opts, flyball.WithLimiter(s.shared))
	}
	if rand.N(4) == 0 {
		opts = append(opts, flyball.ContinueOnError())
	}
	shapes := []struct {
		run      func(context.Context, []int, itemFunc, []flyball.Option) error
		recovers bool // a panic reaches the caller, rather than crash
	}{{soakForEach, true}, {soakMap, true}, {soakGroup, true}, {s.nested, true}, {soakErrgroup, false}, {s.permits, false}}
	shape := shapes[rand.N(len(shapes))]

	items := rand.Perm(1 + rand.N(100))
	fault := rand.N(6)
	var running atomic.Int64
	item := func(ctx context.Context, i int) error {
		running.Add(1)
		defer running.Add(-1)
		switch {
		case i != 0:
		case fault == 0:
			return errPlanted
		case fault == 1:
			cancel()
		case fault == 2 && shape.recovers:
			panic(errPlanted)
		}
		return s.serve(ctx)
	}

	defer func() {
		if v := recover(); v != nil {
			if _, ok := v.(*flyball.PanicError); !ok || fault != 2 {
				panic(v)
			}
		}
		if n := running.Load(); n != 0 {
			err = fmt.Errorf("%d callbacks outlived their call", n)
		}
	}()
	switch err := shape.run(ctx, items, item, opts); {
	case errors.Is(err, workload.ErrRefused): // Other callers can keep the server full.
	case fault == 0 && errors.Is(err, errPlanted):
	case fault == 1 && errors.Is(err, context.Canceled):
	case fault == 0 && err == nil:
		return errors.New("a call lost its error")
	case err != nil:
		return fmt.Errorf("unexplained error: %w", err)
	}
	return nil
}

func soakForEach(ctx context.Context, items []int, fn itemFunc, opts []flyball.Option) error {
	return flyball.ForEach(ctx, items, fn, opts...)
}

func soakMap(ctx context.Context, items []int, fn itemFunc, opts []flyball.Option) error {
	_, err := flyball.Map(ctx, items, func(ctx context.Context, i int) ([]byte, error) {
		return make([]byte, 1024), fn(ctx, i)
	}, opts...)
	return err
}

// soakGroup finds half of its work from inside tasks.
func soakGroup(ctx context.Context, items []int, fn itemFunc, opts []flyball.Option) error {
	g := flyball.NewGroup(ctx, opts...)
	for pair := range slices.Chunk(items, 2) {
		g.Go(ctx, func(ctx context.Context) error {
			err := fn(ctx, pair[0])
			if err == nil && len(pair) == 2 {
				g.Go(ctx, func(ctx context.Context) error { return fn(ctx, pair[1]) })
			}
			return err
		})
	}
	return g.Wait()
}

func (s *soak) nested(ctx context.Context, items []int, fn itemFunc, _ []flyball.Option) error {
	shared := flyball.WithLimiter(s.shared)
	return flyball.ForEach(ctx, slices.Collect(slices.Chunk(items, 10)), func(ctx context.Context, part []int) error {
		return flyball.ForEach(ctx, part, fn, shared)
	}, shared)
}

func soakErrgroup(ctx context.Context, items []int, fn itemFunc, _ []flyball.Option) error {
	g, ctx := errgroup.WithContext(ctx)
	if rand.N(2) == 0 {
		g.SetLimit(1 + rand.N(20))
	}
	for _, i := range items {
		g.Go(func() error { return fn(ctx, i) })
	}
	return g.Wait()
}

// permits uses the shared Limiter from goroutines of its own.
func (s *soak) permits(ctx context.Context, items []int, fn itemFunc, _ []flyball.Option) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for _, i := range items {
		wg.Go(func() {
			if i%2 == 0 {
				errs[i] = s.shared.Do(ctx, func(ctx context.Context) error { return fn(ctx, i) })
				return
			}
			permit, err := s.shared.Acquire(ctx)
			if err == nil {
				err = fn(ctx, i)
				permit.Release(err)
			}
			errs[i] = err
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}
