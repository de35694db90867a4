package main

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/published"
	"github.com/flyball-go/flyball/law"
)

const publishedChildName = "child-published"

// The contenders that every experiment gains, beside the fixed limits.
const (
	pidLaw     = "flyball, law.PID"
	defaultLaw = "flyball"
)

// A rerun describes one run of a published experiment.
type rerun struct {
	Experiment, Contender string
	Limit, Size           int
	Dir                   string
}

// A bill is what one pass through an experiment's job cost.
type bill struct {
	Nanoseconds, PeakHeap, Collections, CollectorShare float64
}

func publishedChild(r rerun) (bill, error) {
	all := published.All()
	i := slices.IndexFunc(all, func(e published.Experiment) bool { return e.Name == r.Experiment })
	if i < 0 {
		return bill{}, fmt.Errorf("unknown experiment %q", r.Experiment)
	}
	if all[i].OneThread {
		runtime.GOMAXPROCS(1)
	}
	job, err := all[i].Start(r.Dir, r.Size)
	if err != nil {
		return bill{}, err
	}
	switch r.Contender {
	case fixed:
		return charge(func() error { return job.Fixed(r.Limit) })
	case pidLaw:
		pid := flyball.WithLaw(func() law.Law { return law.PID(0, 0) })
		return charge(func() error { return job.Flyball(pid) })
	case defaultLaw:
		return charge(func() error { return job.Flyball() })
	}
	return charge(job.Originals[r.Contender])
}

func charge(run func() error) (bill, error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	collectorBefore, busyBefore := cpuSeconds()
	runs, took, err := repeatFor(100*time.Millisecond, run)
	collector, busy := cpuSeconds()
	runtime.ReadMemStats(&after)
	b := bill{
		Nanoseconds: float64(took) / float64(runs),
		// This high-water mark needs no sampler, which a busy scheduler would starve.
		PeakHeap:    float64(after.HeapSys),
		Collections: float64(after.NumGC-before.NumGC) / float64(runs),
	}
	if busy > busyBefore {
		b.CollectorShare = (collector - collectorBefore) / (busy - busyBefore)
	}
	return b, err
}

// cpuSeconds returns the runtime's estimates, as of the latest collection.
func cpuSeconds() (collector, busy float64) {
	s := []metrics.Sample{
		{Name: "/cpu/classes/gc/total:cpu-seconds"},
		{Name: "/cpu/classes/total:cpu-seconds"},
		{Name: "/cpu/classes/idle:cpu-seconds"},
	}
	metrics.Read(s)
	return s[0].Value.Float64(), s[1].Value.Float64() - s[2].Value.Float64()
}
