package flyball

import (
	"fmt"
	"hash/maphash"
	"math"
	"time"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

// An Option adjusts a call. None is needed.
//
// A bad option, or one that means nothing to the function that it is given to,
// is an error that names it; where the function returns no error, a panic.
type Option = config.Option

// defaultMaxWait trades the delay of a trickle's items against calls for few of them.
const defaultMaxWait = 10 * time.Millisecond

var defaults = engine.Settings{
	Retries:   gate.DefaultRetries,
	MaxWait:   defaultMaxWait,
	ItemError: func(index int, err error) error { return &ItemError{index, err} },
	WrapPanic: wrapPanic,
}

// configure checks and applies the options given to the function called caller.
func configure(caller string, k config.Kind, opts []Option) (*engine.Settings, error) {
	if len(opts) == 0 {
		return &defaults, nil
	}
	s := defaults
	if err := config.Apply(&s, k, opts); err != nil {
		return nil, fmt.Errorf("flyball.%s: %w", caller, err)
	}
	return &s, nil
}

// configureFor is configure for a call whose items are of type T.
func configureFor[T any](caller string, k config.Kind, opts []Option) (*engine.Settings, error) {
	s, err := configure(caller, k, opts)
	if err != nil {
		return nil, err
	}
	if err := engine.CheckItems[T](s); err != nil {
		return nil, fmt.Errorf("flyball.%s: %w", caller, err)
	}
	return s, nil
}

// WithMin keeps the limit at n or above, even when memory is short.
func WithMin(n int) Option {
	return config.Require(n >= 0, "must not be negative",
		config.Tuning("WithMin", func(c *gate.Config) { c.Min = n }))
}

// WithMax sets a hard ceiling on the tasks in flight, in place of 8192. Beside
// [WithLimiter] it is a ceiling for this call alone.
func WithMax(n int) Option {
	return config.Require(n > 0, "must be positive",
		config.New("WithMax", config.All, func(s *engine.Settings) { s.Gate.Max = n }))
}

// WithLimiter runs a call under l, so that calls share one budget and what it
// has learnt.
func WithLimiter(l *Limiter) Option {
	return config.Require(l != nil && l.gate != nil, "needs a Limiter made by NewLimiter",
		config.New("WithLimiter", config.Calls, func(s *engine.Settings) { s.Shared = l.gate }))
}

// WithLaw replaces [law.Knee]. A law has state, so each limiter calls f for its own.
func WithLaw(f func() law.Law) Option {
	return config.Require(f != nil, "needs a function, not nil",
		config.Tuning("WithLaw", func(c *gate.Config) { c.NewLaw = f }))
}

// WithMemoryLimit admits no more tasks than are expected to keep the whole
// process under a size, as GOMEMLIMIT, cgroup limits and the machine's memory
// do unasked. One task can always run. The runtime's settings are left alone.
func WithMemoryLimit(bytes int64) Option {
	return config.Require(bytes > 0, "must be positive",
		config.Tuning("WithMemoryLimit", func(c *gate.Config) { c.MemoryLimit = bytes }))
}

// WithMaxSlowdown sets how many times slower flyball may make the other side, for
// everyone who uses it, in place of 2. Give +Inf for a server of your own. It does
// not apply where this process's own cores are the bottleneck.
func WithMaxSlowdown(factor float64) Option {
	return config.Require(factor > 1, "must be above 1",
		config.Tuning("WithMaxSlowdown", func(c *gate.Config) { c.MaxSlowdown = factor }))
}

// WithRate allows at most n starts in any stretch of per, evenly spread, for a quota
// that you know. Retries count, and so does each call of a [Batch], [Range] or [Reduce].
// The limit is still tuned beneath it.
func WithRate(n float64, per time.Duration) Option {
	return config.Require(n > 0 && !math.IsInf(n, 1) && per > 0, "needs a positive number and time",
		config.Tuning("WithRate", func(c *gate.Config) { c.Rate = governor.Rate{N: n, Per: per} }))
}

// WithName names a limiter or a stage, in its stats, events and recordings.
func WithName(name string) Option {
	return config.New("WithName", config.All, func(s *engine.Settings) { s.Gate.Name = name })
}

// WithRetries sets how often an [Overloaded] item is tried again, in place of
// 10. With 0 the limit still falls, but nothing is repeated.
func WithRetries(n int) Option {
	return config.Require(n >= 0, "must not be negative",
		config.New("WithRetries", config.Calls|config.Client, func(s *engine.Settings) { s.Retries = n }))
}

// ContinueOnError runs every item whatever fails, and reports every error.
func ContinueOnError() Option {
	return config.New("ContinueOnError", config.Calls, func(s *engine.Settings) { s.KeepGoing = true })
}

// WithKey makes [ForEach], [Map] or [Stream] run items that have the same key one at
// a time, in input order, while those with other keys go on. An item that waits to be
// retried keeps its turn. Under [ContinueOnError], one that fails passes it on.
//
// A slow key holds up only its own items, until they fill a stream's buffer: 1,024 of
// them, or as many as [WithBuffer] allows. Items with keys are not run in chunks.
func WithKey[T any, K comparable](key func(T) K) Option {
	seed := maphash.MakeSeed()
	hash := func(item T) uint64 { return maphash.Comparable(seed, key(item)) }
	return config.Require(key != nil, "needs a function, not nil",
		config.New("WithKey", config.Loop|config.Stream, func(s *engine.Settings) { s.Key = hash }))
}

// WithSize tells [ForEach], [Map], [Stream] or [Batch] how many bytes an item will hold
// while it runs. An item then starts only if it fits in memory beside those that are
// running, and a batch is cut to fit. One item can always run.
func WithSize[T any](bytes func(T) int64) Option {
	return config.Require(bytes != nil, "needs a function, not nil",
		config.New("WithSize", config.Loop|config.Stages, func(s *engine.Settings) { s.Size = bytes }))
}

// WithFinished makes a loop set *finished to a slice that says which items succeeded.
// After an error or a cancellation, that tells a result of [Map] that is zero from one
// that is missing, and shows what is left to do. Read it once the loop has returned.
func WithFinished(finished *[]bool) Option {
	return config.Require(finished != nil, "needs a pointer, not nil",
		config.New("WithFinished", config.Loop|config.Range, func(s *engine.Settings) { s.Finished = finished }))
}

// WithGrain fixes the items in a chunk at n, so that a [Reduce] of floats gives
// the same result every time. For a stage it is the size of a full batch.
func WithGrain(n int) Option {
	return config.Require(n > 0, "must be positive",
		config.New("WithGrain", config.Loop|config.Range|config.Stages, func(s *engine.Settings) { s.Grain = n }))
}

// WithBuffer lets a stage hold at most n items that its consumer has not
// finished with. That bounds its concurrency too.
func WithBuffer(n int) Option {
	return config.Require(n > 0, "must be positive",
		config.New("WithBuffer", config.Stages, func(s *engine.Settings) { s.Buffer = n }))
}

// Unordered lets a stage yield results as they come, so that a slow item holds
// up no other.
func Unordered() Option {
	return config.New("Unordered", config.Stages, func(s *engine.Settings) { s.Unordered = true })
}

// WithMaxBatch sets the most items that [Batch] puts in a call, in place of 10,000.
func WithMaxBatch(n int) Option {
	return config.Require(n > 0, "must be positive",
		config.New("WithMaxBatch", config.Batch, func(s *engine.Settings) { s.MaxBatch = n }))
}

// WithMaxWait sets the longest that [Batch] holds an item back for others to
// join it, in place of 10 ms.
func WithMaxWait(d time.Duration) Option {
	return config.Require(d >= 0, "must not be negative",
		config.New("WithMaxWait", config.Batch, func(s *engine.Settings) { s.MaxWait = d }))
}

// WithMonitor shows a stage, loop or group in m. Loops and groups that have the same
// [WithName] share one entry, in which calls that overlap are added up.
func WithMonitor(m *Monitor) Option {
	return config.Require(m != nil, "needs a Monitor, not nil",
		config.New("WithMonitor", config.Calls, func(s *engine.Settings) { s.Monitor = &m.stages }))
}
