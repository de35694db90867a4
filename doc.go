// Package flyball runs work concurrently and finds the right concurrency by
// feedback, while the program runs.
//
//	err := flyball.ForEach(ctx, urls, fetch)
//
// There is no number to choose. flyball starts with a few tasks, runs more at once
// for as long as that raises throughput, and keeps checking. It backs off when a
// server slows down or refuses, and stays inside the memory that the process may use.
//
// By default it makes a server at most about twice as slow for everyone who uses it,
// which [WithMaxSlowdown] changes. Limiters in different processes share a server
// fairly without exchanging messages, because they try other limits at the same
// moments of the wall clock.
//
// [ForEach] and [Map] are for slices, and [Group] is for work found on the way.
// [Range] and [Reduce] are for indexes that take nanoseconds each. A loop hands quick
// items to its workers in chunks, whose size it chooses. A loop that is too small to
// gain from workers stays on the caller's goroutine. [Limiter] is the self-tuning
// semaphore beneath them all: each running task holds one of its slots.
//
// # Pipelines
//
// A [Source] is a lazy sequence. [Stream] and [Batch] turn one into another, so
// they chain, and each stage finds its own workers, buffer and batch size.
//
//	rows := flyball.Stream(flyball.FromLines(file), parse)
//	for n, err := range flyball.Batch(rows, insert).All(ctx) {
//		...
//	}
//
// A [Monitor] shows which stage is the bottleneck, and how far a loop has got.
//
// # Promises
//
// Nothing outlives a call: when it returns, every callback has returned. When a range
// over a stream ends or breaks, every callback and source has returned too, so a
// source that ignores its context delays the end of the range.
//
// The first error wins. It cancels the callbacks' context, no further item
// starts, and it is what the caller gets. Work skipped because the caller's
// context ended is an error too. [ContinueOnError] runs everything and joins the
// errors in input order.
//
// A stream yields an error in its item's place, after the items before it, and
// then ends unless [ContinueOnError] is set on that stage and those after it.
//
// Map and streams keep input order, unless a stage is [Unordered]. Reduce merges
// neighbours in index order, so its merge must be associative and need not be
// commutative. Items that [WithKey] gives the same key run one at a time, in input order.
//
// Streams read a bounded way ahead, so a source must not reuse what it has
// yielded. A batch's slice is the callback's to keep.
//
// An item whose error is marked [Overloaded] is retried, after a backoff that
// holds no slot. Nothing else is ever run twice. If other errors come with a rise
// of the limit, the rise is taken back. A steady share of them does not move it.
//
// A panic in a callback or source cancels the rest, waits for them, and is raised
// on the caller's goroutine as a [*PanicError] (http.ErrAbortHandler as it is).
// [runtime.Goexit] likewise ends the caller's goroutine.
//
// Nesting cannot deadlock. A call given a callback's context on the same Limiter
// may borrow that callback's slot, one child at a time, while the callback runs.
// Stages that share a Limiter hold no slot while they wait for each other.
//
// Lowering the limit interrupts nothing. Calls that share a Limiter take turns,
// so a small call does not queue behind all of a large one.
//
// It all works inside a [testing/synctest] bubble.
//
// # Environment
//
// FLYBALL_LIMIT=n pins every limiter in the process to n, within its own
// [WithMin] and [WithMax]. That turns off the law and the guards.
//
// FLYBALL_RECORD=file appends every limiter's decisions to a file, for the command
// flyball explain. [WithObserver] and [WithLogger] get the same events.
package flyball
