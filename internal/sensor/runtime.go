package sensor

import (
	"runtime/metrics"
	"sync"
)

// runtimeMemory is the Go runtime's account of its memory, in bytes.
type runtimeMemory struct {
	total    int64 // all that it has mapped
	released int64 // heap pages given back to the OS
	idle     int64 // heap pages that are empty and not yet given back
	objects  int64 // heap objects, garbage included
	live     int64 // heap objects that survived the last collection
	stacks   int64 // stack that the last collection scanned
	globals  int64 // global variables that a collection scans
	goal     int64 // the size of objects at which the next collection ends
	percent  int64 // GOGC, negative if off
	limit    int64 // GOMEMLIMIT
}

func (r runtimeMemory) mapped() int64  { return r.total - r.released }
func (r runtimeMemory) nonHeap() int64 { return r.mapped() - r.idle - r.objects }

// expected returns what the runtime will hold just before it next frees
// garbage. A goal that comes from GOMEMLIMIT says how much garbage is allowed,
// not how much memory is needed, so only one that comes from GOGC counts.
func (r runtimeMemory) expected() int64 {
	percentGoal := r.live + (r.live+r.stacks+r.globals)*r.percent/100
	if r.percent < 0 || (r.limit != unlimited && r.goal < percentGoal) {
		return r.nonHeap() + r.objects
	}
	return r.nonHeap() + max(r.objects, r.goal)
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
		{Name: "/gc/scan/stack:bytes"},
		{Name: "/gc/scan/globals:bytes"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/gc/gogc:percent"},
		{Name: "/gc/gomemlimit:bytes"},
	}
)

func readRuntime() runtimeMemory {
	r := runtimeMemory{limit: unlimited}
	fields := [len(samples)]*int64{
		&r.total, &r.released, &r.idle, &r.objects, &r.live,
		&r.stacks, &r.globals, &r.goal, &r.percent, &r.limit,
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
