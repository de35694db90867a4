package main

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

type shedKind int

const (
	sleeps   shedKind = iota // is short of nothing
	queues                   // has a pool of workers
	shrinks                  // and loses all but one in shrinkBy of them half way
	thrashes                 // does half as much in all with four requests for each worker
	computes                 // on one core

	shrinkBy = 3
)

// A shedShape is a kind of server and of request.
type shedShape struct {
	Name    string
	Kind    shedKind
	Workers int
	Mean    time.Duration
	Uneven  bool          // times are exponential
	Slow    time.Duration // what half of the requests take, after the first second
	Rate    float64       // arrivals a second, if it is short of nothing
	Fixed   int           // a limit chosen for the server as it starts, or a guess if it has no bottleneck
}

var shedShapes = []shedShape{
	{Name: "mixed", Mean: 5 * time.Millisecond, Slow: 2 * time.Second, Rate: 100, Fixed: 32},
	{Name: "slow", Mean: 3 * time.Second, Rate: 30, Fixed: 32},
	{Name: "pool", Kind: queues, Workers: 8, Mean: 20 * time.Millisecond, Fixed: 12},
	{Name: "quick", Kind: queues, Workers: 2, Mean: 4 * time.Millisecond, Fixed: 4},
	{Name: "uneven", Kind: queues, Workers: 24, Mean: 50 * time.Millisecond, Uneven: true, Fixed: 36},
	{Name: "shrink", Kind: shrinks, Workers: 24, Mean: 50 * time.Millisecond, Fixed: 36},
	{Name: "thrash", Kind: thrashes, Workers: 16, Mean: 20 * time.Millisecond, Fixed: 16},
	{Name: "cpu", Kind: computes, Workers: 1, Mean: 10 * time.Millisecond, Fixed: 2},
	{Name: "longcpu", Kind: computes, Workers: 1, Mean: 40 * time.Millisecond, Fixed: 2},
}

func (s shedShape) roomy() bool { return s.Kind == sleeps }

// work draws how long a request that comes at a given time would take alone.
func (s shedShape) work(draw *rand.Rand, at time.Duration) time.Duration {
	switch {
	case s.Uneven:
		return time.Duration(draw.ExpFloat64() * float64(s.Mean))
	case s.Slow > 0 && at >= time.Second && draw.IntN(2) == 0:
		return s.Slow
	}
	return s.Mean
}

// backend returns the function that does a request's work. It starts none for a client that has gone.
func (s shedServer) backend() func(context.Context, time.Duration) {
	switch s.Shape.Kind {
	case computes:
		runtime.GOMAXPROCS(1) // the load needs a core too
		return func(ctx context.Context, work time.Duration) {
			if ctx.Err() == nil {
				workload.Burn(work, s.HashRate)
			}
		}
	case thrashes:
		var running atomic.Int64
		return func(ctx context.Context, work time.Duration) {
			crowd := max(1, float64(running.Add(1))/float64(s.Shape.Workers))
			defer running.Add(-1)
			sleepUnlessGone(ctx, time.Duration(float64(work)*math.Pow(crowd, 1.5)))
		}
	case queues, shrinks:
		return s.pool()
	default:
		return sleepUnlessGone
	}
}

func (s shedServer) pool() func(context.Context, time.Duration) {
	workers := make(chan struct{}, s.Shape.Workers)
	start := sync.OnceValue(time.Now)
	var retired atomic.Int64
	return func(ctx context.Context, work time.Duration) {
		select {
		case workers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		shrunk := time.Since(start()) > s.Half && s.Shape.Kind == shrinks
		time.Sleep(work)
		if !shrunk || retired.Add(1) > int64(s.Shape.Workers-s.Shape.Workers/shrinkBy) {
			<-workers
		}
	}
}

func sleepUnlessGone(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
