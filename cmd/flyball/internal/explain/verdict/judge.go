package verdict

import (
	"fmt"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

const (
	// With less than these there is no verdict. Lower ones would judge a program by
	// its start-up.
	minSeconds = 0.1
	minSamples = 4
	minCycles  = 3

	// Processors are full above one share and idle below the other. Bringing the two
	// together would trade unknown for verdicts that change from run to run.
	full = 0.7
	idle = 0.6

	// pileOfThreads is the fewest blocked threads that are a pile. Servers keep a
	// few blocked for good, on signals, pipes and child processes.
	pileOfThreads = 8
)

// takeTrace is the advice wherever only a trace would tell.
const takeTrace = "A trace tells: have the program serve net/http/pprof, and run flyball explain http://localhost:6060"

// A judge applies the rules to one body of evidence.
type judge struct {
	*evidence.Evidence
	Report Report

	runtime   *evidence.Runtime   // the best view of the processors, or nil
	collector *evidence.Collector // likewise
	busy, gc  float64             // shares of the processors' time
	limiter   *evidence.Limiter   // the one that sets the pace, or nil
	fight     *contention         // or nil
}

// Of returns the verdict on e.
func Of(e *evidence.Evidence) Report {
	j := &judge{Evidence: e, Report: Report{Evidence: []string{}, Figures: map[string]float64{}, Notes: slices.Clone(e.Notes)}}
	j.surveyProcessors()
	j.surveyCollector()
	j.surveyLimiters()
	j.surveyContention()
	// A cause comes before its symptoms: a fought-over channel or a busy collector
	// fills processors, and a lack of memory or of input leaves them idle.
	for _, rule := range []func() bool{
		j.memoryBound, j.gcBound, j.threads, j.pipelineEnds, j.contended, j.cpuBound, j.starved, j.dependencyBound, j.waiting, j.unknown,
	} {
		concluded := rule()
		if concluded {
			break
		}
	}
	r := &j.Report
	if s := r.Bottleneck; s != "" && s != source && s != consumer {
		r.Summary += fmt.Sprintf(" The bottleneck is stage %q.", s)
	}
	if e.Dropped > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The recording lacks %d lines that its disk was too slow for.", e.Dropped))
	}
	if e.Processes > 1 {
		r.Notes = append(r.Notes, fmt.Sprintf("The figures mix %d Go processes. If one is the go tool, build first and run the binary.", e.Processes))
	}
	return *r
}

// ranJobs reports whether a recording's work was in other processes, as that of
// flyball run is. A log of the process that started them says nothing of it.
func (j *judge) ranJobs() bool { return j.Recorded.Threads.N == 0 }

// surveyProcessors chooses the most exact source that has enough to go by.
func (j *judge) surveyProcessors() {
	logged := j.Logged.Busy.N >= minSamples && j.Logged.Span.Seconds() >= minSeconds
	recorded := j.Recorded.Busy.Weight >= minSeconds
	switch {
	case j.Traced.Busy.Weight >= minSeconds:
		j.runtime = &j.Traced
	case logged && (!recorded || !j.ranJobs()):
		j.runtime = &j.Logged
	case recorded:
		j.runtime = &j.Recorded
	default:
		return
	}
	rt, r := j.runtime, &j.Report
	j.busy = rt.Busy.Value()
	r.figure("seconds", rt.Span.Seconds())
	r.figure("processors", rt.Procs.Value())
	r.figure("busy", j.busy)
	line := fmt.Sprintf("Processors: %s of %s in use (%s) over %s", amount(j.busy*rt.Procs.Value()), amount(rt.Procs.Value()), percent(j.busy), duration(rt.Span.Seconds()))
	if rt.Queue.N > 0 {
		r.figure("run_queue", rt.Queue.Value())
		r.figure("blocked_threads", rt.Blocked.Value())
		line += fmt.Sprintf(", with %s goroutines waiting for one", amount(rt.Queue.Value()))
	}
	if rt.Threads.N > 0 {
		r.figure("peak_threads", rt.Threads.Peak)
	}
	r.say("%s.", line)
}

func (j *judge) threads() bool {
	rt := j.runtime
	if rt == nil || rt.Blocked.Value() < max(pileOfThreads, rt.Procs.Value()) {
		return false
	}
	// A log counts a processor in a system call as in use, so it can't show this.
	if rt != &j.Logged && j.busy >= 0.85 {
		return false
	}
	j.Report.say("Threads: %s in blocking calls on average, and up to %s. The runtime dies at 10,000.", amount(rt.Blocked.Value()), amount(rt.Blocked.Peak))
	j.reportSites(j.sites(0, evidence.Call))
	try := "bound the goroutines that make file, cgo or other blocking calls, with flyball.ForEach or a Limiter."
	if j.limiter != nil {
		try = "use calls that hold no thread, as package net's, or cap the limiter with WithMax."
	}
	return j.Report.conclude(Threads, "blocking calls pile up threads.", try)
}

// crowdedOut reports whether a recording's tasks are all computing, but other programs
// have part of the cores. A log or a trace would count such processors as in use.
func (j *judge) crowdedOut() bool {
	rt := j.runtime
	if rt != &j.Recorded || j.limiter == nil || rt.Queue.N < minSamples || j.busy < 0.15 {
		return false
	}
	// The goroutine that took the samples had one of the processors.
	tasks, procs := j.limiter.Running.Value(), rt.Procs.Value()
	return tasks >= 0.8*procs && rt.Queue.Value() >= max(0.5, 0.9*(tasks-procs+1))
}

func (j *judge) cpuBound() bool {
	if j.busy < full && j.crowdedOut() {
		return j.Report.conclude(CPUBound, "the tasks only compute, and other programs or a quota take part of the cores.",
			"give it the cores to itself, or make the work cheaper. More goroutines will not help.")
	}
	if j.busy < full {
		return false
	}
	try := []string{"make the work cheaper (a CPU profile shows where), or add cores. More goroutines will not help."}
	if j.runtime.Queue.Value() > 4*j.runtime.Procs.Value() {
		try = append(try, fmt.Sprintf("run about %s at once, which does as much in less memory.", amount(j.runtime.Procs.Value())))
	}
	if j.runtime != &j.Traced && (j.runtime == &j.Logged || !j.ranJobs()) {
		try = append(try, "rule out contention on a lock or channel, which looks like work from here. "+takeTrace)
	}
	return j.Report.conclude(CPUBound, "the processors are full.", try...)
}

func (j *judge) waiting() bool {
	if j.runtime == nil || j.busy > idle {
		return false
	}
	r, summary := &j.Report, "processors are idle while the program waits."
	try := []string{"run more at once, if the work allows; flyball sweep finds how many."}
	switch l := j.limiter; {
	case l != nil && l.Capped.Value() >= most:
		summary = fmt.Sprintf("processors are idle, and %s is at its ceiling of %s.", l.Name, amount(l.Limit.Peak))
		try = []string{"raise or remove the ceiling (WithMax, FLYBALL_LIMIT or -j), if the other side can take more."}
	case l != nil:
		try = []string{"give it a longer job or more items: nothing yet shows that more at once would not help."}
	case j.runtime.Alone.Value() >= 0.85:
		summary = "one processor is in use all the time, and the others are idle."
		try = []string{"split the work among goroutines; if it is split, look for a lock or channel that takes them in turn."}
	default:
		j.reportSites(j.outside())
	}
	if j.runtime != &j.Traced && j.limiter == nil {
		try = append(try, "find what it waits for, which may be contention on a lock or channel. "+takeTrace)
	}
	return r.conclude(Waiting, summary, try...)
}

func (j *judge) unknown() bool {
	r := &j.Report
	switch {
	case j.runtime != nil:
		try := []string{"explain one phase of the program at a time; --html shows the phases."}
		if j.runtime != &j.Traced {
			try = append(try, "rule out contention on a lock or channel. "+takeTrace)
		}
		return r.conclude(Unknown, "the processors are neither full nor idle, and no one cause stands out.", try...)
	case j.Logged.Collector.Cycles > 0 && j.Logged.Busy.N == 0 && j.collector != nil:
		return r.conclude(Unknown, "it is not the collector, and gctrace alone shows nothing else.",
			"run it with GODEBUG=schedtrace=100,gctrace=1, or under flyball explain -- COMMAND.")
	}
	r.say("Read: %d scheduler samples, %d collections, %d lines of recording and %s of trace.",
		j.Logged.Busy.N, j.Logged.Collector.Cycles, j.Lines, duration(j.Traced.Span.Seconds()))
	return r.conclude(Unknown, "there is too little evidence.",
		fmt.Sprintf("give it more work: a verdict takes %s, and from a log %d scheduler lines (GODEBUG=schedtrace=100).", duration(minSeconds), minSamples+1))
}
