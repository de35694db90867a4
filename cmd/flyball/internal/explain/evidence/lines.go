package evidence

// The formats are those of schedtrace in runtime/proc.go and gcMarkTermination in
// runtime/mgc.go.

// A schedLine is one sample of the scheduler.
type schedLine struct {
	at                   float64 // seconds since the process began
	procs, idleProcs     float64
	threads, idleThreads float64
	queue                float64 // the global run queue, and the processors' own
}

// parseSched reads what follows "SCHED ".
func parseSched(c cursor) (l schedLine, ok bool) {
	l.at = c.number("ms: gomaxprocs=") / 1e3
	l.procs = c.number(" idleprocs=")
	l.idleProcs = c.number(" threads=")
	l.threads = c.number(" spinningthreads=")
	c.number(" ")
	if c.skip("needspinning=") { // not in older versions
		c.number(" ")
	}
	c.want("idlethreads=")
	l.idleThreads = c.number(" runqueue=")
	l.queue = c.number("")
	if len(c.rest) > 0 {
		c.want(" ") // or the program's own output may have run into the number
	}
	if c.skip("[") { // "[1 2]", or in newer versions "[ 1 2 ]"
		local := 0.0
		for c.skip(" "); c.atDigit(); c.skip(" ") {
			local += c.number("")
		}
		if c.skip("]") {
			l.queue += local
		}
	}
	return l, !c.failed && l.procs >= 1 && l.idleProcs <= l.procs
}

// A gcLine is one collection.
type gcLine struct {
	cycle            int
	began, ended     float64 // seconds since the process began
	cpu              float64 // seconds, leaving out marking on idle processors
	heap, live, goal float64 // bytes
	procs            float64
	forced           bool
}

// parseGC reads what follows "gc ".
func parseGC(c cursor) (l gcLine, ok bool) {
	const mb = 1 << 20
	l.cycle = int(c.number(" @"))
	if c.failed {
		return l, false
	}
	l.began = c.number("s ")
	c.number("%")
	c.skip(" (checking for goroutine leaks)")
	c.want(": ")
	l.ended = l.began + (c.number("+")+c.number("+")+c.number(" ms clock, "))/1e3
	stop, assist, background := c.number("+"), c.number("/"), c.number("/")
	c.number("+")
	l.cpu = (stop + assist + background + c.number(" ms cpu, ")) / 1e3
	c.number("->")
	l.heap, l.live, l.goal = mb*c.number("->"), mb*c.number(" MB, "), mb*c.number(" MB goal, ")
	l.procs = c.number(" ")
	if c.skip("MB stacks, ") { // not in Go 1.17
		c.number(" MB globals, ")
		l.procs = c.number(" ")
	}
	c.want("P")
	l.forced = c.skip(" (forced)")
	return l, !c.failed && l.procs >= 1
}
