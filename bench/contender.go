package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/workload"
	"github.com/flyball-go/flyball/law"
)

const (
	// ceiling bounds the peers and the sweep.
	ceiling = 4096
	// backlog is how many items the unbounded contender has at a time. The job
	// is endless, so a goroutine for all of it would only time the memory cap.
	backlog = 10_000
	// refusalPause is how long a refused worker waits, as a hand-written retry
	// loop would. flyball has its own backoff. Without one the others would
	// spin on refusals, and score nothing for a reason unrelated to the limit.
	refusalPause = 10 * time.Millisecond
)

// The contenders that the harness treats specially.
const (
	fixed     = "fixed"
	unbounded = "unbounded"
)

var contenderNames = []string{"flyball", "pid", "gomaxprocs", "32", unbounded, "failsafe", "vegas", "gradient2"}

// contend repeats task under the spec's contender until ctx ends.
func contend(ctx context.Context, s spec, task workload.Task) error {
	switch s.Contender {
	case "flyball":
		if s.MemoryLimit > 0 {
			return forEach(ctx, task, flyball.WithMemoryLimit(s.MemoryLimit))
		}
		return forEach(ctx, task)
	case "pid":
		return forEach(ctx, task, flyball.WithLaw(func() law.Law { return law.PID(0, 0) }))
	case fixed:
		return pool(ctx, task, s.Limit)
	case "gomaxprocs":
		return pool(ctx, task, runtime.GOMAXPROCS(0))
	case "32":
		return pool(ctx, task, guessedPool)
	case unbounded:
		return pool(ctx, task, backlog)
	case "failsafe":
		return failsafe(ctx, task)
	case "vegas":
		return vegas(ctx, task)
	case "gradient2":
		return gradient2(ctx, task)
	}
	return fmt.Errorf("unknown contender %q", s.Contender)
}

func forEach(ctx context.Context, task workload.Task, opts ...flyball.Option) error {
	return flyball.ForEach(ctx, make([]struct{}, math.MaxInt32), func(context.Context, struct{}) error {
		err := task()
		if errors.Is(err, workload.ErrRefused) {
			return flyball.Overloaded(err)
		}
		return err
	}, opts...)
}

func pool(ctx context.Context, task workload.Task, workers int) error {
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for ctx.Err() == nil {
				attempt(task)
			}
		})
	}
	wg.Wait()
	return ctx.Err()
}

// attempt runs task once and reports whether it succeeded.
func attempt(task workload.Task) bool {
	err := task()
	if errors.Is(err, workload.ErrRefused) {
		time.Sleep(refusalPause)
	}
	return err == nil
}
