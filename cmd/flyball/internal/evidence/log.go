package evidence

import (
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/runtimelog"
)

const (
	// housekeepers are the threads that are neither idle nor at work in any
	// program: sysmon, the template thread, and the one that sleeps in the poller.
	housekeepers = 3

	// maxProcesses is how many processes' collections may be interleaved in a log.
	// Each line is compared with the last of each.
	maxProcesses = 64
)

// A logReader adds up schedtrace and gctrace lines.
type logReader struct {
	sample  runtimelog.Sample // held back, since with scheddetail its queues follow it
	holding bool
	recent  []runtimelog.Collection // the last collection of each process, latest last

	offset, latest float64 // a restarted process is drawn after the one before

	runtimeSeries
}

// line reports whether text has a line of the runtime's.
func (r *logReader) line(e *Evidence, text []byte) (found bool) {
	for s := range runtimelog.Samples(text) {
		r.flush(e)
		r.sample, r.holding, found = s, true, true
	}
	for c := range runtimelog.Collections(text) {
		r.collection(e, c)
		found = true
	}
	if !found && r.holding {
		r.sample.Queue += runtimelog.LocalQueue(text)
	}
	return found
}

func (r *logReader) flush(e *Evidence) {
	if !r.holding {
		return
	}
	l, rt := r.sample, &e.Logged
	r.holding = false
	rt.Span.Add(l.At)
	if l.At == 0 { // it is printed before the program has begun
		e.Processes++
		if e.Processes > 1 {
			r.offset = r.latest
		}
		return
	}
	// The thread that writes a line has often just preempted a goroutine, which sets an idle processor spinning.
	held := l.Procs - l.IdleProcs
	busy := max(0, held-l.Spinning)
	blocked := max(0, l.Threads-l.IdleThreads-held-housekeepers)
	rt.Procs.Add(l.Procs, 1)
	rt.Busy.Add(busy/l.Procs, 1)
	rt.Alone.Add(one(busy == 1 && l.Procs > 1), 1)
	rt.Queue.Add(l.Queue, 1)
	rt.Threads.Add(l.Threads, 1)
	rt.Blocked.Add(blocked, 1)

	at := r.place(e, l.At)
	r.busy.Add(at, busy/l.Procs)
	r.queue.Add(at, l.Queue)
	r.threads.Add(at, l.Threads)
	r.blocked.Add(at, blocked)
}

// collection charges l to the time since the one before it in the same process. The
// line's own percentage would not do: it is a mean over the process's whole life.
func (r *logReader) collection(e *Evidence, l runtimelog.Collection) {
	gc := &e.Logged.Collector
	gc.Span.Add(l.Ended)
	gc.Live.Add(l.Live, 1)
	gc.Goal.Add(l.Goal, 1)
	gc.Cycles++
	if l.Forced {
		gc.Forced++
	}
	before, ok := r.follow(l)
	if ok {
		gc.Span.Add(before.Ended)
		gc.Share.N++
		gc.Share.Sum += l.CPU
		gc.Share.Weight += (l.Ended - before.Ended) * l.Procs
	}

	at := r.place(e, l.Ended)
	r.heap.Add(at, l.Heap)
	r.live.Add(at, l.Live)
	r.goal.Add(at, l.Goal)
	r.collections.add(at, 1)
}

// follow remembers l, and returns the collection before it, if the log has it.
func (r *logReader) follow(l runtimelog.Collection) (before runtimelog.Collection, ok bool) {
	best := -1
	for i, p := range r.recent {
		if p.Cycle == l.Cycle-1 && p.Began <= l.Began && (best < 0 || p.Began >= r.recent[best].Began) {
			best = i
		}
	}
	switch {
	case best >= 0:
		before = r.recent[best]
		r.recent = slices.Delete(r.recent, best, best+1)
	case len(r.recent) == maxProcesses:
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	r.recent = append(r.recent, l)
	return before, best >= 0 || l.Cycle == 1
}

// place returns where on the timeline a process's own time lies.
func (r *logReader) place(e *Evidence, at float64) float64 {
	if r.busy == nil {
		r.runtimeSeries = newRuntimeSeries(&e.plot)
	}
	r.latest = max(r.latest, r.offset+at)
	return r.offset + at
}
