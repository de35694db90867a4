package sensor

import (
	"math"
	"runtime/debug"
	"sync"
	"time"
)

// runtimeThreads is those that the runtime needs beside one for each of GOMAXPROCS.
const runtimeThreads = 4

var threadCeilingCache = newSlowCache(ceilingTTL, func() (int64, bool) { return threadCeiling(readRuntime().threads), true })

// maxThreads is the number that is fatal to this program. It can be read only by setting it.
var maxThreads = sync.OnceValue(func() int64 {
	n := debug.SetMaxThreads(math.MaxInt32)
	debug.SetMaxThreads(n)
	return int64(n)
})

// readThreads counts the threads that system calls and C code hold. The runtime keeps
// idle threads for good, and uses them again, so they count as free.
func readThreads(now time.Duration, rt runtimeStats) Level {
	most, _ := threadCeilingCache.get(now)
	return countLevel(rt.blocked, min(most, maxThreads())-rt.procs-runtimeThreads)
}
