package sensor

import "math"

// unlimited stands for the absence of a bound, as it does in GOMEMLIMIT.
const unlimited = math.MaxInt64

// A Level is a reading of something that can run out.
type Level struct {
	// Used is what the process needs. Of memory, that is what it holds and the garbage that GOGC
	// allows beside it. Proven is the part that is sure, since a collection has seen it.
	Used, Proven int64

	Room int64 // how much more it may need; negative past the tightest bound
	Free int64 // how much more a task may take this instant, while garbage is still there

	Bounded bool // false if no bound is known, which leaves Room and Free meaningless
}

// Levels are the readings of one moment.
type Levels struct {
	Memory, Descriptors, Threads Level
	Queued                       int // goroutines that may be about to take more, once the runtime lets them run
}

// ReadLevels takes a few microseconds, since all that is slow to read is cached.
// A positive memoryLimit is one more bound on the whole process's bytes.
func ReadLevels(memoryLimit int64) Levels {
	now, rt := wallClock(), readRuntime()
	return Levels{
		Memory:      processMemory.read(now, rt, memoryLimit),
		Descriptors: readDescriptors(now),
		Threads:     readThreads(now, rt),
		Queued:      rt.queued(),
	}
}

// ReadMemory is the memory of ReadLevels, and whether it is bounded.
func ReadMemory(limit int64) (Level, bool) {
	l := processMemory.read(wallClock(), readRuntime(), limit)
	return l, l.Bounded
}

// countLevel is the level of something that leaves no garbage.
func countLevel(used, most int64) Level {
	return Level{Used: used, Proven: used, Room: most - used, Free: most - used, Bounded: true}
}
