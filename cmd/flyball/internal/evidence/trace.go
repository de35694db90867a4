package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/plot"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// A traceReader adds up one execution trace. Times are seconds since it began.
type traceReader struct {
	*Evidence
	began   trace.Time
	now     float64
	begun   bool
	procs   float64
	stated  bool    // procs is GOMAXPROCS, which x/exp/trace drops from the start of old traces
	stopped float64 // when the collector stopped the world, or 0

	goroutines map[trace.GoID]*goroutine
	located    map[stackKey]*Site // within a generation, whose tables a stack refers to
	count      [trace.GoSyscall + 1]int

	running, collecting, ready, calling, alone float64 // seconds, summed over goroutines
	mostBlocked                                int

	drawnAt, drawnRunning float64
	limits                map[string]*drawnLimit
	runtimeSeries
}

type drawnLimit struct {
	*plot.Series
	last int
}

// IsTrace reports whether data starts as an execution trace does.
func IsTrace(data []byte) bool {
	head := data[:min(len(data), 16)]
	return bytes.HasPrefix(head, []byte("go 1.")) && bytes.Contains(head, []byte(" trace\x00"))
}

// ReadTrace is Read for an execution trace. If it is clipped, the caller has left out its end for its size.
func (e *Evidence) ReadTrace(name string, in io.Reader, clipped bool) error {
	r := &traceReader{
		Evidence: e, goroutines: make(map[trace.GoID]*goroutine), located: make(map[stackKey]*Site), limits: make(map[string]*drawnLimit),
		runtimeSeries: newRuntimeSeries(&e.plot),
	}
	if err := r.readEvents(in); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		switch {
		case clipped && r.procs == 0:
			return errors.New("one second of the trace is too large to keep")
		case clipped:
			e.Note("%s was too large to keep whole, so the verdict is on its first %.0f s.", name, r.now)
		case r.procs == 0:
			return fmt.Errorf("it is an execution trace, but is cut short, damaged or from a newer Go (did the program call trace.Stop?): %s", label(cause))
		default:
			e.Note("%s is cut short or damaged, and was read up to %.2f s: %s.", name, r.now, label(cause))
		}
	}
	if !r.stated {
		e.Note("%s does not give GOMAXPROCS, so only the %.0f processors that it shows are counted.", name, r.procs)
	}
	r.finish()
	return nil
}

func (r *traceReader) readEvents(in io.Reader) (err error) {
	defer func() { // x/exp/trace panics at some kinds of damage
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	events, err := trace.NewReader(in)
	for err == nil {
		var ev trace.Event
		ev, err = events.ReadEvent()
		if err == nil {
			r.event(ev)
		}
	}
	if err == io.EOF && r.procs > 0 { //nolint:errorlint // a wrapped EOF is one in mid-batch
		return nil
	}
	return err
}

func (r *traceReader) event(ev trace.Event) {
	if !r.begun {
		r.began, r.begun = ev.Time(), true
	}
	r.advance(max(r.now, ev.Time().Sub(r.began).Seconds()))
	switch ev.Kind() {
	case trace.EventSync:
		clear(r.located)
	case trace.EventStateTransition:
		if t := ev.StateTransition(); t.Resource.Kind == trace.ResourceGoroutine {
			r.transition(ev, t)
		} else if t.Resource.Kind == trace.ResourceProc && !r.stated {
			r.procs = max(r.procs, float64(t.Resource.Proc()+1))
		}
	case trace.EventLabel:
		if l := ev.Label(); l.Resource.Kind == trace.ResourceGoroutine && strings.HasPrefix(l.Label, "GC (") {
			r.settle(l.Resource.Goroutine()).marking = l.Label
		}
	case trace.EventRangeBegin, trace.EventRangeEnd:
		r.phase(ev.Range().Name, ev.Goroutine(), ev.Kind() == trace.EventRangeBegin)
	case trace.EventMetric:
		r.metric(ev.Metric())
	case trace.EventLog:
		if l := ev.Log(); l.Category == "flyball" {
			r.decision(l.Message)
		}
	default:
	}
}

// advance moves the clock, and draws the state that held until then.
func (r *traceReader) advance(now float64) {
	const step = 0.005 // seconds; a shorter one plots mostly noise
	if r.count[trace.GoRunning] == 1 {
		r.alone += now - r.now
	}
	r.drawnRunning += float64(r.count[trace.GoRunning]) * (now - r.now)
	r.now = now
	if now-r.drawnAt < step || r.procs == 0 {
		return
	}
	r.busy.Add(now, r.drawnRunning/(now-r.drawnAt)/r.procs)
	r.queue.Add(now, float64(r.count[trace.GoRunnable]))
	r.blocked.Add(now, float64(r.count[trace.GoSyscall]))
	r.drawnAt, r.drawnRunning = now, 0
}

func (r *traceReader) phase(name string, id trace.GoID, begins bool) {
	switch {
	case name == "GC concurrent mark phase" && begins:
		r.Traced.Collector.Cycles++
		r.collections.add(r.now, 1)
	case name == "GC mark assist", name == "GC incremental sweep":
		r.settle(id).assisting = begins
	case strings.HasPrefix(name, "stop-the-world (GC") && begins:
		r.stopped = r.now
	case strings.HasPrefix(name, "stop-the-world (GC") && r.stopped > 0:
		// The goroutine that stopped it is counted as it runs.
		r.collecting += (r.now - r.stopped) * max(0, r.procs-1)
		r.stopped = 0
	}
}

func (r *traceReader) metric(m trace.Metric) {
	switch x := float64(m.Value.Uint64()); m.Name {
	case "/sched/gomaxprocs:threads":
		r.procs, r.stated = x, true
	case "/memory/classes/heap/objects:bytes":
		r.heap.Add(r.now, x)
	case "/gc/heap/goal:bytes":
		r.goal.Add(r.now, x)
	}
}

// decision draws a message such as "fetch #1: limit 8: starting".
func (r *traceReader) decision(message string) {
	name, rest, _ := strings.Cut(message, ": limit ")
	number, reason, _ := strings.Cut(rest, ": ")
	limit, err := strconv.Atoi(number)
	name = label(name)
	recorded := len(r.Limiters) > 0 // a recording has the same decisions, and more
	if err != nil || recorded || r.limits[name] == nil && len(r.limits) >= maxLimiters {
		return
	}
	if r.limits[name] == nil {
		r.limits[name] = &drawnLimit{Series: r.plot.Series(plot.Limit, page.Steps, name+": limit", name)}
	}
	l := r.limits[name]
	l.Move(page.Move{Time: r.now, From: l.last, To: limit, Reason: label(reason)})
	l.last = limit
}

func (r *traceReader) finish() {
	for id, g := range r.goroutines {
		r.settle(id)
		if g.site != nil && (g.site.Cause == Lock || g.site.Cause == Call) { // other endless waits are idle goroutines
			g.site.Seconds += r.now - g.waitingSince
		}
	}
	if r.now <= 0 || r.procs < 1 {
		return
	}
	rt, capacity := &r.Traced, r.now*r.procs
	rt.Span.Add(0)
	rt.Span.Add(r.now)
	rt.Procs.Add(r.procs, r.now)
	rt.Busy.Add(min(1, (r.running+r.collecting)/capacity), r.now)
	rt.Alone.Add(one(r.procs > 1)*r.alone/r.now, r.now)
	rt.Queue.Add(r.ready/r.now, r.now)
	rt.Blocked.Add(r.calling/r.now, r.now)
	rt.Blocked.Peak = max(rt.Blocked.Peak, float64(r.mostBlocked))
	rt.Collector.Span = rt.Span
	rt.Collector.Share.Add(r.collecting/capacity, capacity)
	rt.Collector.Share.N = rt.Collector.Cycles
}
