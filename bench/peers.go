package main

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/platinummonkey/go-concurrency-limits/core"
	"github.com/platinummonkey/go-concurrency-limits/limit"
	"github.com/platinummonkey/go-concurrency-limits/limiter"
	"github.com/platinummonkey/go-concurrency-limits/strategy"

	"github.com/flyball-go/flyball/bench/workload"
)

// The peers run on their defaults, but for a floor of 1 and the ceiling. Their
// constructors take those together with other settings, so the numbers here
// repeat their defaults.
const peerInitialLimit = 20

func failsafe(ctx context.Context, task workload.Task) error {
	l := adaptivelimiter.NewBuilder[struct{}]().WithLimits(1, ceiling, peerInitialLimit).Build()
	for ctx.Err() == nil {
		permit, err := l.AcquirePermit(ctx)
		if err != nil {
			return err
		}
		go settle(task, permit.Record, permit.Drop)
	}
	return ctx.Err()
}

func vegas(ctx context.Context, task workload.Task) error {
	// Vegas has a floor of 1 already; nil and -1 select defaults.
	law := limit.NewVegasLimitWithRegistry("bench", peerInitialLimit, nil, ceiling, -1, nil, nil, nil, nil, nil, -1, nil, nil)
	return concurrencyLimits(ctx, task, law)
}

func gradient2(ctx context.Context, task workload.Task) error {
	const smoothing, longWindow = 0.2, 600
	law, err := limit.NewGradient2Limit("bench", peerInitialLimit, ceiling, 1, nil, smoothing, longWindow, nil, nil)
	if err != nil {
		return err
	}
	return concurrencyLimits(ctx, task, law)
}

func concurrencyLimits(ctx context.Context, task workload.Task, law core.Limit) error {
	const window, minRTT, minSamples = int64(time.Second), int64(100 * time.Microsecond), 100
	inner, err := limiter.NewDefaultLimiter(law, window, window, minRTT, minSamples,
		strategy.NewSimpleStrategy(peerInitialLimit), limit.NoopLimitLogger{}, core.EmptyMetricRegistryInstance)
	if err != nil {
		return err
	}
	l := limiter.NewBlockingLimiter(inner, 0, nil)
	for {
		listener, ok := l.Acquire(ctx)
		if !ok {
			return ctx.Err()
		}
		go settle(task, listener.OnSuccess, listener.OnDropped)
	}
}

func settle(task workload.Task, succeeded, dropped func()) {
	if attempt(task) {
		succeeded()
	} else {
		dropped()
	}
}
