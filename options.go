package flyball

import (
	"time"

	"github.com/flyball-go/flyball/law"
)

// An Option adjusts a call. None is needed.
//
// A bad option, or one that means nothing to the function that it is given to,
// is an error that names it; where the function returns no error, a panic.
type Option struct {
	name    string
	applies kind
	problem string
	set     func(*config)
}

// A kind is a set of the functions that take options.
type kind uint8

const (
	forLimiter kind = 1 << iota
	forLoop
	forGroup
	forStream
	forBatch
	forClient // of flyhttp and flygrpc

	forStages = forStream | forBatch
	forCalls  = forLoop | forGroup | forStages
	forAll    = forLimiter | forClient | forCalls
)

// require makes o a bad option unless ok.
func (o Option) require(ok bool, problem string) Option {
	if !ok {
		o.problem = problem
	}
	return o
}

// WithMin keeps the limit at n or above, even when memory is short.
func WithMin(n int) Option {
	return Option{name: "WithMin", applies: forAll, set: func(c *config) { c.min, c.tuning = n, "WithMin" }}.
		require(n >= 0, "must not be negative")
}

// WithMax sets a hard ceiling on the tasks in flight, in place of 8192. Beside
// [WithLimiter] it is a ceiling for this call alone.
func WithMax(n int) Option {
	return Option{name: "WithMax", applies: forAll, set: func(c *config) { c.max = n }}.
		require(n > 0, "must be positive")
}

// WithLimiter runs a call under l, so that calls share one budget and what it
// has learnt.
func WithLimiter(l *Limiter) Option {
	return Option{name: "WithLimiter", applies: forCalls, set: func(c *config) { c.limiter = l }}.
		require(l != nil && l.gate != nil, "needs a Limiter made by NewLimiter")
}

// WithLaw replaces [law.Knee]. A law has state, so each limiter calls f for its own.
func WithLaw(f func() law.Law) Option {
	return Option{name: "WithLaw", applies: forAll, set: func(c *config) { c.newLaw, c.tuning = f, "WithLaw" }}.
		require(f != nil, "needs a function, not nil")
}

// WithMemoryLimit admits no more tasks than are expected to keep the whole
// process under a size, as GOMEMLIMIT, cgroup limits and the machine's memory
// do unasked. One task can always run. The runtime's settings are left alone.
func WithMemoryLimit(bytes int64) Option {
	return Option{name: "WithMemoryLimit", applies: forAll, set: func(c *config) { c.memoryLimit, c.tuning = bytes, "WithMemoryLimit" }}.
		require(bytes > 0, "must be positive")
}

// WithName names a limiter or a stage, in its stats, events and recordings.
func WithName(name string) Option {
	return Option{name: "WithName", applies: forAll, set: func(c *config) { c.name = name }}
}

// WithRetries sets how often an [Overloaded] item is tried again, in place of
// 10. With 0 the limit still falls, but nothing is repeated.
func WithRetries(n int) Option {
	return Option{name: "WithRetries", applies: forCalls | forClient, set: func(c *config) { c.retries = n }}.
		require(n >= 0, "must not be negative")
}

// ContinueOnError runs every item whatever fails, and reports every error.
func ContinueOnError() Option {
	return Option{name: "ContinueOnError", applies: forCalls, set: func(c *config) { c.keepGoing = true }}
}

// WithGrain fixes the items in a chunk at n, so that a [Reduce] of floats gives
// the same result every time. For a stage it is the size of a full batch.
func WithGrain(n int) Option {
	return Option{name: "WithGrain", applies: forLoop | forStages, set: func(c *config) { c.grain = n }}.
		require(n > 0, "must be positive")
}

// WithBuffer lets a stage hold at most n items that its consumer has not
// finished with. That bounds its concurrency too.
func WithBuffer(n int) Option {
	return Option{name: "WithBuffer", applies: forStages, set: func(c *config) { c.buffer = n }}.
		require(n > 0, "must be positive")
}

// Unordered lets a stage yield results as they come, so that a slow item holds
// up no other.
func Unordered() Option {
	return Option{name: "Unordered", applies: forStages, set: func(c *config) { c.unordered = true }}
}

// WithMaxBatch sets the most items that [Batch] puts in a call, in place of 10,000.
func WithMaxBatch(n int) Option {
	return Option{name: "WithMaxBatch", applies: forBatch, set: func(c *config) { c.maxBatch = n }}.
		require(n > 0, "must be positive")
}

// WithMaxWait sets the longest that [Batch] holds an item back for others to
// join it, in place of 10 ms.
func WithMaxWait(d time.Duration) Option {
	return Option{name: "WithMaxWait", applies: forBatch, set: func(c *config) { c.maxWait = d }}.
		require(d >= 0, "must not be negative")
}

// WithMonitor shows a stage in m.
func WithMonitor(m *Monitor) Option {
	return Option{name: "WithMonitor", applies: forStages, set: func(c *config) { c.monitor = m }}.
		require(m != nil, "needs a Monitor, not nil")
}
