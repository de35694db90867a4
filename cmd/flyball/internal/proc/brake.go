package proc

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Jobs that run may be waiting for a paused one, as for a lock. So one more is
	// let go when they have used under idleShare of a core for idleStall, or when
	// none has ended for busyStall. Shorter times undo a deadlock sooner, and pass
	// the limit for more jobs that only sleep or are long.
	idleShare = 0.05
	idleStall = 20 * time.Second
	busyStall = time.Hour
)

// A load is one job as the brake sees it.
type load struct {
	job    *Process
	began  time.Time
	memory int64
	paused bool
	freed  bool // from a stall, and never paused again
}

// A brake pauses jobs that outgrow their forecast. Once memory is full only the
// largest runs, so all together pass the limit by no more than that job's growth.
// It is the largest because that has the least left to take and the most to give back.
type brake struct {
	memory int64 // at the last look

	ended       int           // jobs, then
	moved, busy time.Time     // when a job last ended, and when the jobs were last seen at work
	cpu         time.Duration // at busy
}

// A reading is the state of all the jobs at a sample.
type reading struct {
	at       time.Time
	capacity int64
	largest  int64 // what a job is expected to grow to
	cpu      time.Duration
	ended    int
}

// apply sets which of loads are paused. It sorts them.
func (b *brake) apply(loads []load, r reading) {
	slices.SortFunc(loads, func(x, y load) int { return cmp.Or(cmp.Compare(y.memory, x.memory), x.began.Compare(y.began)) })
	need := func(l load) int64 { return max(r.largest-l.memory, 0) }
	var memory, promised int64
	for i, l := range loads {
		memory += l.memory
		if i == 0 || !l.paused {
			promised += need(l)
		}
	}
	growth := max(memory-b.memory, 0) // as much again is likely by the next sample
	b.memory = memory
	full := memory+growth > r.capacity
	room := int64(fill*float64(r.capacity-memory)) - promised
	stalled := b.stalled(r, slices.ContainsFunc(loads, func(l load) bool { return l.paused }))

	for i := range loads {
		switch l := &loads[i]; {
		case i == 0 || l.freed:
			l.paused = false
		case l.paused && stalled:
			l.paused, l.freed, stalled = false, true, false
		case full:
			l.paused = true
		case l.paused && need(*l) <= room:
			l.paused = false
			room -= need(*l)
		}
	}
}

// stalled reports whether the jobs that run seem to be waiting for paused ones.
func (b *brake) stalled(r reading, pausing bool) bool {
	stalled := pausing && r.ended == b.ended && (r.at.Sub(b.busy) > idleStall || r.at.Sub(b.moved) > busyStall)
	if stalled || !pausing || r.ended != b.ended {
		b.ended, b.moved, b.busy, b.cpu = r.ended, r.at, r.at, r.cpu
	}
	if (r.cpu - b.cpu).Seconds() > idleShare*idleStall.Seconds() {
		b.busy, b.cpu = r.at, r.cpu
	}
	return stalled
}

// setPaused pauses or resumes the job. One that is ending or that the user is
// typing at is not paused.
func (p *Process) setPaused(paused bool) {
	paused = paused && !p.hasTerminal()
	p.whileRunning(func() {
		if paused && !p.ending && !p.waited {
			p.pauses.start()
			p.freeze()
		} else {
			p.unpause()
		}
	})
}

// unpause resumes the job if it is paused. The caller holds the lock.
func (p *Process) unpause() {
	if p.pauses.on() && !p.reaped {
		p.thaw()
	}
	p.pauses.stop()
}

// A stopwatch adds up periods of time.
type stopwatch struct {
	total time.Duration // of those that are over
	since time.Time
}

func (w *stopwatch) on() bool { return !w.since.IsZero() }
func (w *stopwatch) start()   { w.total, w.since = w.elapsed(), time.Now() }
func (w *stopwatch) stop()    { w.total, w.since = w.elapsed(), time.Time{} }

func (w *stopwatch) elapsed() time.Duration {
	if !w.on() {
		return w.total
	}
	return w.total + time.Since(w.since)
}
