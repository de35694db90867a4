package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence/plot"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// maxRemembered is how many limiters' or processes' last lines are kept. Forgetting
// them costs each that still runs the stretch up to its next line.
const maxRemembered = 10_000

// A recordingReader adds up the lines of recordings.
type recordingReader struct {
	decoder jsontext.Decoder
	damaged int
	damage  error // to the last of those lines

	limiters map[string]*Limiter
	stages   map[string]*Stage
	decided  recent[lastDecision]
	staged   recent[stageTotals]
	sampled  recent[entry]

	cpu, setPoint *plot.Series
	runtimeSeries
}

type identity struct{ pid, id, stage int }

// recent is the last value from each of a bounded number of writers.
type recent[T any] map[identity]T

func (r *recent[T]) swap(who identity, next T) (last T, ok bool) {
	last, ok = (*r)[who]
	if *r == nil || len(*r) > maxRemembered {
		*r = make(recent[T])
	}
	(*r)[who] = next
	return last, ok
}

// line reports whether text has a line of a recording.
func (r *recordingReader) line(e *Evidence, text []byte) (bool, error) {
	before, _, found := bytes.Cut(text, []byte(`"flyball":`))
	if !found {
		return false, nil
	}
	// The key comes first, unless a tool has sorted the keys.
	open := len(bytes.TrimRight(before, " ")) - 1
	first := open >= 0 && text[open] == '{'
	if !first {
		open = max(0, bytes.IndexByte(text, '{'))
	}
	l, err := r.decode(text[open:])
	switch {
	case l.Version > recordingVersion && (first || l.PID != 0):
		return false, fmt.Errorf("the recording is of version %d, and this flyball reads up to version %d: use a newer flyball", l.Version, recordingVersion)
	case err != nil || !l.valid():
		if first {
			r.damaged, r.damage = r.damaged+1, cmp.Or(err, errors.New("its version, time or a figure is missing or impossible"))
		}
		return false, nil
	}
	r.add(e, l)
	return true, nil
}

// decode reads the object that text starts with. This is most of the time that a
// recording takes, and encoding/json takes nearly twice as long.
func (r *recordingReader) decode(text []byte) (l entry, err error) {
	r.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	err = json.UnmarshalDecode(&r.decoder, &l)
	return l, err
}

func (r *recordingReader) add(e *Evidence, l entry) {
	if p := &e.plot; r.cpu == nil {
		r.limiters, r.stages = make(map[string]*Limiter), make(map[string]*Stage)
		r.cpu = p.Series(plot.CPU, page.Line, "CPU", "")
		r.setPoint = p.Series(plot.CPU, page.Dashes, "set-point", "")
		r.runtimeSeries = newRuntimeSeries(p)
	}
	if e.Began.IsZero() {
		e.Began = l.Time
	}
	at := l.Time.Sub(e.Began).Seconds()
	e.Recorded.Span.Add(at)
	e.Lines++
	e.Dropped += max(0, l.Dropped)
	switch {
	case l.Decision != nil && l.Observed != nil:
		r.decision(e, l, at)
	case l.Stage != nil:
		r.stage(e, l, at)
	case l.Runtime != nil:
		r.runtime(e, l, at)
	}
}

func (r *recordingReader) runtime(e *Evidence, l entry, at float64) {
	now, rt := l.Runtime, &e.Recorded
	rt.Queue.Add(float64(now.Runnable), 1)
	rt.Threads.Add(float64(now.Threads), 1)
	rt.Blocked.Add(float64(now.Syscalls), 1)
	r.queue.Add(at, float64(now.Runnable))
	r.threads.Add(at, float64(now.Threads))
	r.blocked.Add(at, float64(now.Syscalls))
	r.heap.Add(at, float64(now.Heap))

	last, ok := r.sampled.swap(identity{pid: l.PID}, l)
	if !ok || !l.Time.After(last.Time) || now.Collections < last.Runtime.Collections {
		r.collections.add(at, 0)
		return
	}
	cycles := now.Collections - last.Runtime.Collections
	gc := &rt.Collector
	gc.Span, gc.Cycles = rt.Span, gc.Cycles+cycles
	gc.Share.N += cycles
	gc.Share.Sum += now.Collecting - last.Runtime.Collecting
	gc.Share.Weight += l.Time.Sub(last.Time).Seconds() * float64(max(1, now.Procs))
	r.collections.add(at, cycles)
}
