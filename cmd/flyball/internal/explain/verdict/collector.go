package verdict

import (
	"fmt"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

// The collector's shares of the processors' time that make it the cause. No source
// counts allocation or write barriers, so the true cost is higher. One that never
// stops marking takes 25%, which a higher share would miss; a lower one would blame it
// for the stalls of a loaded machine.
const (
	heavyMarking  = 0.15
	heavySweeping = 0.2 // for a trace, which counts sweeping too

	// With this many collections a second, most of their cost is what is not counted.
	frequentCycles = 100
	heavyFrequent  = 0.08
)

func (j *judge) surveyCollector() {
	if j.runtime == &j.Recorded && j.ranJobs() {
		return
	}
	// Tracing slows the collector, and a log says more of it.
	for _, rt := range []*evidence.Runtime{&j.Logged, &j.Traced, &j.Recorded} {
		gc := &rt.Collector
		if gc.Share.N < minCycles || gc.Share.Weight <= 0 || max(gc.Span.Seconds(), rt.Span.Seconds()) < minSeconds {
			continue
		}
		// A log has no collector lines for the stretch after the last collection.
		j.collector, j.gc = gc, min(1, gc.Share.Value()*gc.Span.Seconds()/max(gc.Span.Seconds(), rt.Span.Seconds()))
		j.Report.figure("collector", j.gc)
		j.Report.figure("collections", float64(gc.Cycles))
		line := fmt.Sprintf("Collector: %s of the processors' time, in %d collections", percent(j.gc), gc.Cycles)
		if gc.Live.N > 0 {
			line += fmt.Sprintf(", with %s live and a goal of %s", mebibytes(gc.Live.Value()), mebibytes(gc.Goal.Value()))
		}
		j.Report.say("%s.", line)
		return
	}
}

func (j *judge) heavyCollector() bool {
	gc, heavy := j.collector, heavyMarking
	if gc == nil {
		return false
	}
	if gc == &j.Traced.Collector {
		heavy = heavySweeping
	}
	if j.runtime != nil { // with few processors in use, it is held against those
		heavy *= min(1, max(j.busy, 0.5))
	}
	return j.gc >= heavy || j.gc >= heavyFrequent && float64(gc.Cycles) >= frequentCycles*gc.Span.Seconds()
}

func (j *judge) gcBound() bool {
	// Contention comes first: the collector is held against the processors in use, which that leaves few.
	if !j.heavyCollector() || j.fight != nil {
		return false
	}
	room := "raise GOGC, or GOMEMLIMIT with GOGC=off, if there is memory to spare."
	switch gc := j.collector; {
	case 2*gc.Forced > gc.Cycles:
		room = "remove the calls of runtime.GC, which forced most of these collections."
	case gc.Goal.Value() < 1.25*gc.Live.Value():
		room = "raise GOMEMLIMIT or GOGC: the goal leaves little room above the live heap."
	}
	return j.Report.conclude(GCBound, "the garbage collector takes much of the processors' time.",
		room, "allocate less; go tool pprof -alloc_space shows where. More goroutines will not help.")
}
