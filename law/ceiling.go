package law

// A ceiling keeps the search under the number of calls that a server will take at once.
type ceiling struct {
	limit int   // 0 for none
	step  int   // its latest rise
	done  int64 // successes when it last moved
}

func (c *ceiling) within(o Observation) int {
	if c.limit == 0 {
		return o.Max
	}
	return clamp(c.limit, o.Min, o.Max)
}

func (c *ceiling) lower(o Observation, s *search, limit int, reason string) Decision {
	*c = ceiling{limit: clamp(limit, o.Min, o.Limit), done: o.calls()}
	return s.moveTo(o, c.limit, c.within(o), reason)
}

// isDueToRise waits for the calm after a refusal, and for a round trip after a rise.
func (c *ceiling) isDueToRise(o Observation, calm float64) bool {
	if c.step > 0 {
		calm = 0
	}
	return c.limit > 0 && c.limit < o.Max && float64(o.calls()-c.done) >= max(calm, float64(c.limit))
}

// rise lets in one more task, and then twice as many each time that none is refused. A
// ceiling that has doubled no longer holds.
func (c *ceiling) rise(o Observation, s *search) Decision {
	limit := c.limit + max(2*c.step, 1)
	*c = ceiling{limit: limit, step: limit - c.limit, done: o.calls()}
	if c.step > limit/2 || c.step > Guess {
		c.limit = 0
	}
	return s.moveTo(o, limit, c.within(o), "no refusals lately")
}

// An edge is the number in flight at which rises of the ceiling are refused.
type edge struct {
	running int
	isAgain bool // the rise before was refused just there too
}

// note takes the first refusal of an episode.
func (e *edge) note(o Observation, c ceiling) {
	isAtOnce := c.step > 0 && o.calls()-c.done < int64(c.limit)
	e.isAgain = isAtOnce && e.running == o.Running
	e.running = o.Running
}

// isSharp reports that the server acts like one that counts calls in flight. Pacing could then gain less
// than one task's worth, which matters only under a small ceiling.
func (e *edge) isSharp() bool { return e.isAgain && e.running >= fewTasks }
