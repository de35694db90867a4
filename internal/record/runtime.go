package record

import "runtime/metrics"

// Runtime is the state of the Go runtime. Times are CPU seconds since the process
// began, by the runtime's estimate, which it updates at each collection.
type Runtime struct {
	Procs      int `json:"procs"`
	Goroutines int `json:"goroutines"`
	Runnable   int `json:"runnable"`
	Syscalls   int `json:"syscalls"` // goroutines in system calls or cgo
	Threads    int `json:"threads"`

	Heap        int64   `json:"heap"`
	Collections int     `json:"collections"`
	Collecting  float64 `json:"collecting"` // except on processors that were idle anyway
	Working     float64 `json:"working"`    // on the program's own code
}

func readRuntime() *Runtime {
	s := []metrics.Sample{
		{Name: "/sched/gomaxprocs:threads"},
		{Name: "/sched/goroutines:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/not-in-go:goroutines"},
		{Name: "/sched/threads/total:threads"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/cpu/classes/gc/total:cpu-seconds"},
		{Name: "/cpu/classes/gc/mark/idle:cpu-seconds"},
		{Name: "/cpu/classes/user:cpu-seconds"},
	}
	metrics.Read(s)
	value := func(i int) float64 {
		switch v := s[i].Value; v.Kind() {
		case metrics.KindUint64:
			return float64(max(int64(v.Uint64()), 0)) // approximate counts can underflow
		case metrics.KindFloat64:
			return v.Float64()
		default:
			return 0
		}
	}
	return &Runtime{
		Procs: int(value(0)), Goroutines: int(value(1)), Runnable: int(value(2)), Syscalls: int(value(3)), Threads: int(value(4)),
		Heap: int64(value(5)), Collections: int(value(6)), Collecting: Round(value(7) - value(8)), Working: Round(value(9)),
	}
}
