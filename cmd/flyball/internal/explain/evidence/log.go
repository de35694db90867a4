package evidence

import "slices"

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
	sample  schedLine // held back, since with scheddetail its queues follow it
	holding bool
	recent  []gcLine // the last collection of each process, latest last

	offset, latest float64 // a restarted process is drawn after the one before

	runtimeSeries
}

// line reports whether text has a line of the runtime's.
func (r *logReader) line(e *Evidence, text []byte) (found bool) {
	for c := (cursor{rest: text}); c.seek("SCHED "); {
		if l, ok := parseSched(c); ok {
			r.flush(e)
			r.sample, r.holding, found = l, true, true
		}
	}
	for c := (cursor{rest: text}); c.seek("gc "); {
		if l, ok := parseGC(c); ok {
			r.collection(e, l)
			found = true
		}
	}
	if c := (cursor{rest: text}); !found && r.holding && c.seek("runqsize=") {
		if n := c.number(" gfreecnt="); !c.failed {
			r.sample.queue += n
		}
	}
	return found
}

func (r *logReader) flush(e *Evidence) {
	if !r.holding {
		return
	}
	l, rt := r.sample, &e.Logged
	r.holding = false
	if rt.Span.Add(l.at); l.at == 0 { // it is printed before the program has begun
		if e.Processes++; e.Processes > 1 {
			r.offset = r.latest
		}
		return
	}
	busy := l.procs - l.idleProcs
	blocked := max(0, l.threads-l.idleThreads-busy-housekeepers)
	rt.Procs.Add(l.procs, 1)
	rt.Busy.Add(busy/l.procs, 1)
	rt.Alone.Add(one(busy == 1 && l.procs > 1), 1)
	rt.Queue.Add(l.queue, 1)
	rt.Threads.Add(l.threads, 1)
	rt.Blocked.Add(blocked, 1)

	at := r.place(e, l.at)
	r.busy.Add(at, busy/l.procs)
	r.queue.Add(at, l.queue)
	r.threads.Add(at, l.threads)
	r.blocked.Add(at, blocked)
}

// collection charges l to the time since the one before it in the same process. The
// line's own percentage would not do: it is a mean over the process's whole life.
func (r *logReader) collection(e *Evidence, l gcLine) {
	gc := &e.Logged.Collector
	gc.Span.Add(l.ended)
	gc.Live.Add(l.live, 1)
	gc.Goal.Add(l.goal, 1)
	if gc.Cycles++; l.forced {
		gc.Forced++
	}
	if before, ok := r.follow(l); ok {
		gc.Span.Add(before.ended)
		gc.Share.N++
		gc.Share.Sum += l.cpu
		gc.Share.Weight += (l.ended - before.ended) * l.procs
	}

	at := r.place(e, l.ended)
	r.heap.Add(at, l.heap)
	r.live.Add(at, l.live)
	r.goal.Add(at, l.goal)
	r.collections.add(at, 1)
}

// follow returns the collection before l, if the log has it.
func (r *logReader) follow(l gcLine) (before gcLine, ok bool) {
	best := -1
	for i, p := range r.recent {
		if p.cycle == l.cycle-1 && p.began <= l.began && (best < 0 || p.began >= r.recent[best].began) {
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
	return before, best >= 0 || l.cycle == 1
}

// place returns where on the timeline a process's own time lies.
func (r *logReader) place(e *Evidence, at float64) float64 {
	if r.busy == nil {
		r.runtimeSeries = newRuntimeSeries(&e.plot)
	}
	r.latest = max(r.latest, r.offset+at)
	return r.offset + at
}
