package evidence

import "golang.org/x/exp/trace"

// blockingCall is the seconds past which a system call is taken to be waiting and
// not working. A lower one mistakes large reads from the page cache for waits.
const blockingCall = 200e-6

// A goroutine is the state of one in a trace.
type goroutine struct {
	state trace.GoState
	since float64 // its time is counted up to here

	site         *Site // where it is waiting, if that is of interest
	waitingSince float64
	marking      string // the label of a collector's worker, while it runs
	assisting    bool
}

type stackKey struct {
	reason string
	stack  trace.Stack
}

// settle counts a goroutine's time up to now. One that is new to the trace has been
// in its state from the start.
func (r *traceReader) settle(id trace.GoID) *goroutine {
	g := r.goroutines[id]
	if g == nil {
		g = new(goroutine)
		r.goroutines[id] = g
	}
	seconds := r.now - g.since
	switch running := g.state == trace.GoRunning; {
	case running && g.marking == "GC (idle)":
	case running && (g.marking != "" || g.assisting):
		r.collecting += seconds
	case running, g.state == trace.GoSyscall && seconds < blockingCall:
		r.running += seconds
	case g.state == trace.GoSyscall:
		r.calling += seconds
	case g.state == trace.GoRunnable:
		r.ready += seconds
	}
	if g.state != trace.GoUndetermined {
		g.since = r.now
	}
	return g
}

func (r *traceReader) transition(ev trace.Event, t trace.StateTransition) {
	from, to := t.Goroutine()
	if from == to { // each generation repeats every state
		return
	}
	id := t.Resource.Goroutine()
	g := r.settle(id)
	if g.site != nil {
		r.woken(g, ev.Goroutine())
	}
	r.count[g.state]--
	r.count[to]++
	r.mostBlocked = max(r.mostBlocked, r.count[trace.GoSyscall])
	if from != trace.GoUndetermined {
		g.since = r.now
	}
	g.state, g.site, g.waitingSince, g.marking = to, nil, g.since, ""
	switch to {
	case trace.GoWaiting:
		g.site = r.siteOf(t.Reason, t.Stack)
	case trace.GoSyscall:
		g.site = r.siteOf(string(Call), t.Stack)
	case trace.GoNotExist:
		delete(r.goroutines, id)
	default:
	}
}

// woken ends a wait.
func (r *traceReader) woken(g *goroutine, by trace.GoID) {
	site, seconds := g.site, r.now-g.waitingSince
	if site.Cause == Call && seconds < blockingCall {
		return
	}
	if site.Cause == Channel && by == trace.NoGoroutine { // the scheduler sends on a timer's channel
		p := site.place
		p.Cause, p.What = Timer, "timer"
		site = r.site(p)
	}
	site.Waits++
	site.Seconds += seconds
}

func (r *traceReader) siteOf(reason string, stack trace.Stack) *Site {
	key := stackKey{reason, stack}
	site, ok := r.located[key]
	if !ok {
		if p := locate(reason, stack); p.Cause != "" {
			site = r.site(p)
		}
		r.located[key] = site
	}
	return site
}
