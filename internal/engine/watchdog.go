package engine

import "time"

// rescueAfter is the soonest that a timer looks for items stuck behind a slow one. Go's timers are no
// finer than this when the program is idle.
const rescueAfter = time.Millisecond

// A chunk is overdue once it has run through overdueTicks of the watchdog.
const overdueTicks = 2

// A watchdog is the timer that finds items stuck behind a slow one.
type watchdog struct {
	timer  *time.Timer
	isSet  bool
	sawEnd bool // of a chunk, since the last tick
}

func (w *watchdog) stop() {
	if w.isSet {
		w.timer.Stop()
		w.isSet = false
	}
}

// watch sets the watchdog.
func (e *engine) watch() {
	w := &e.watchdog
	if w.isSet || e.pool == nil || e.whole {
		return
	}
	w.isSet = true
	if tick := max(rescueAfter, 2*e.progress.chunkTime()); w.timer == nil {
		w.timer = time.AfterFunc(tick, func() { e.pool.Update(e.tick) })
	} else {
		w.timer.Reset(tick)
	}
}

// tick recalls the rest of chunks that are overdue, for other workers to take.
func (e *engine) tick() {
	isStuck := !e.watchdog.sawEnd
	e.watchdog.isSet, e.watchdog.sawEnd = false, false
	if e.Grain > 0 {
		return
	}
	for p := e.running.First(); p != nil; p = p.Next() {
		c := p.Value
		if c.begun() { // or else it waits for a core, and so would any other worker
			c.ticks++
		}
		switch {
		case c.ticks < overdueTicks:
			e.watch()
		case c.ticks == overdueTicks:
			e.recall(c)
			if isStuck { // the items have slowed, and it is not just that one chunk has lost its core
				e.sizer.Set(1)
			}
		}
	}
}

func (e *engine) recall(c *chunk) {
	e.giveBack(c.recall())
	e.cheap = false
	if c.stride > 1 { // it has claimed items that it has not begun
		e.interrupts.Add(1)
	}
}
