package proc

// ceiling returns the most jobs that the system has room for, and what would
// run out. One job can always run.
func (p *Pool) ceiling() (most int, reason string) {
	most, reason = p.files, "file descriptors would run out"
	lower := func(n int, why string) {
		if n < most {
			most, reason = n, why
		}
	}
	byMemory, byPressure, byTasks := p.meter.fits()
	lower(byMemory, "memory has no room for more jobs")
	lower(byPressure, "the machine is waiting for memory")
	lower(byTasks, "processes would run out")
	if n := p.shortage.most.Load(); n > 0 {
		lower(int(n), "file descriptors, processes or memory ran out")
	}
	if p.shutOut {
		lower(1, "make's jobserver is closed")
	}
	return max(most, 1), reason
}

// A host shows the pool's jobs to its Limiter, which then tries no limit that they
// can't reach, and says in its Stats what binds.
type host struct {
	*meter
	pool *Pool
}

func (h host) Room() (int, string) {
	most, reason := h.pool.ceiling()
	parked := int(h.pool.parked.Load())
	if given := parked + int(h.pool.held.Load()); parked > 0 && given < most { // more permits would only wait too
		return given, "jobs are waiting for their turn to start"
	}
	return most, reason
}
