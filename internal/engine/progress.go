package engine

import "time"

// Workers share nothing until they end a chunk, and then they take the engine's lock. Longer chunks
// meet there less often, but share the work less evenly and tell the law less.
const (
	// A chunk should take one part in chunksInAge of the time that the job has run, from shortChunk
	// to longChunk.
	chunksInAge = 16
	shortChunk  = 100 * time.Microsecond
	longChunk   = time.Millisecond

	// With many workers it takes longer still, so that between them they take the lock only
	// once in lockGap, and seldom find it held.
	lockGap = 25 * time.Microsecond
)

// progress is what is known of the job so far.
type progress struct {
	age     time.Duration
	running int  // chunks
	roomy   bool // memory would allow larger ones
}

// chunkTime is how long a chunk should take.
func (p progress) chunkTime() time.Duration {
	longest := max(longChunk, time.Duration(p.running)*lockGap)
	return max(shortChunk, min(p.age/chunksInAge, longest))
}
