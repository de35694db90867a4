package main

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/flyball-go/flyball"
)

func forEach(ctx context.Context, f func() error, opts ...flyball.Option) {
	_ = flyball.ForEach(ctx, make([]struct{}, 1<<30), func(context.Context, struct{}) error { return f() }, opts...)
}

func loop(ctx context.Context) {
	forEach(ctx, func() error { compute(10_000); return nil }, flyball.WithName("hash"))
}

func capped(ctx context.Context) {
	forEach(ctx, func() error { time.Sleep(5 * time.Millisecond); return nil }, flyball.WithMax(4))
}

func memory(ctx context.Context) {
	debug.SetGCPercent(50)
	forEach(ctx, func() error {
		held := make([]byte, 4<<20)
		for i := 0; i < len(held); i += 4096 {
			held[i] = 1
		}
		time.Sleep(100 * time.Millisecond)
		runtime.KeepAlive(held)
		return nil
	}, flyball.WithName("resize"), flyball.WithMemoryLimit(128<<20))
}

// A server works on as many requests at once as it has room for.
type server chan struct{}

func (s server) call(d time.Duration) {
	s <- struct{}{}
	time.Sleep(d)
	<-s
}

func dependency(ctx context.Context) {
	db := make(server, 8)
	forEach(ctx, func() error { db.call(5 * time.Millisecond); return nil }, flyball.WithName("query"))
}

func refusals(ctx context.Context) {
	api := make(server, 8)
	forEach(ctx, func() error {
		if len(api) == cap(api) {
			return flyball.Overloaded(errors.New("too many requests"))
		}
		api.call(5 * time.Millisecond)
		return nil
	}, flyball.WithName("post"))
}

func trickle(ctx context.Context) {
	g := flyball.NewGroup(ctx, flyball.WithName("handle"))
	for ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
		g.Go(ctx, func(context.Context) error { time.Sleep(2 * time.Millisecond); return nil })
	}
	_ = g.Wait()
}

// pipeline has three stages, of which the second calls a server with room for 4.
func pipeline(produce, lookUp, consume time.Duration) func(context.Context) {
	return func(ctx context.Context) {
		db := make(server, 4)
		numbers := flyball.FromSeq(func(yield func(int) bool) {
			for i := 0; yield(i); i++ {
				time.Sleep(produce)
			}
		})
		pass := func(_ context.Context, i int) (int, error) { return i, nil }
		parsed := flyball.Stream(numbers, pass, flyball.WithName("parse"))
		found := flyball.Stream(parsed, func(_ context.Context, i int) (int, error) { db.call(lookUp); return i, nil }, flyball.WithName("look up"))
		for _, err := range flyball.Stream(found, pass, flyball.WithName("store")).All(ctx) {
			if err != nil || ctx.Err() != nil {
				return
			}
			time.Sleep(consume)
		}
	}
}
