package sensor

import (
	"math"
	"runtime/metrics"
	"sync"
)

// runtimeStats is the Go runtime's account of itself. Sizes are in bytes.
type runtimeStats struct {
	total    int64 // all that it has mapped
	released int64 // heap pages given back to the OS
	idle     int64 // heap pages that are empty and not yet given back
	objects  int64 // heap objects, garbage included
	live     int64 // heap objects that survived the last collection
	goal     int64 // the size of objects at which the next collection ends
	percent  int64 // GOGC, negative if off
	limit    int64 // GOMEMLIMIT
	cycles   int64 // collections so far

	threads  int64
	blocked  int64 // goroutines in system calls or C code
	runnable int64 // goroutines that wait for a core
	procs    int64 // GOMAXPROCS
}

func (r runtimeStats) mapped() int64  { return r.total - r.released }
func (r runtimeStats) nonHeap() int64 { return r.mapped() - r.idle - r.objects }

// queued is the most goroutines that can be held up by the runtime: by a lack of cores, or
// by a collector that has fallen behind and makes them wait to allocate.
func (r runtimeStats) queued() int {
	if r.objects > r.goal {
		return math.MaxInt32
	}
	return int(r.runnable)
}

// The samples are shared because metrics.Read would move fresh ones to the heap.
var (
	samplesMu sync.Mutex
	samples   = [...]metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/gc/gogc:percent"},
		{Name: "/gc/gomemlimit:bytes"},
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/sched/threads/total:threads"},
		{Name: "/sched/goroutines/not-in-go:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/gomaxprocs:threads"},
	}
)

var cycles = [...]metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}

// Collections returns how many times the process's garbage has been collected.
func Collections() int64 {
	samplesMu.Lock()
	defer samplesMu.Unlock()
	metrics.Read(cycles[:])
	return int64(cycles[0].Value.Uint64())
}

func readRuntime() runtimeStats {
	r := runtimeStats{limit: unlimited}
	fields := [len(samples)]*int64{
		&r.total, &r.released, &r.idle, &r.objects, &r.live,
		&r.goal, &r.percent, &r.limit, &r.cycles, &r.threads, &r.blocked, &r.runnable, &r.procs,
	}
	samplesMu.Lock()
	defer samplesMu.Unlock()
	metrics.Read(samples[:])
	for i, field := range fields {
		if v := samples[i].Value; v.Kind() == metrics.KindUint64 {
			*field = int64(v.Uint64())
		}
	}
	return r
}
