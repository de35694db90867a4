package runtimelog

import (
	"bytes"
	"iter"
)

// A Sample is the state of the scheduler at one moment.
type Sample struct {
	At                   float64 // seconds since the process began
	Procs, IdleProcs     float64
	Spinning             float64 // threads that hold a processor only to look for work
	Threads, IdleThreads float64
	Queue                float64 // the global run queue, and the processors' own
}

// A Collection is one cycle of the garbage collector.
type Collection struct {
	Cycle            int
	Began, Ended     float64 // seconds since the process began
	CPU              float64 // seconds, leaving out marking on idle processors
	Heap, Live, Goal float64 // bytes
	Procs            float64
	Forced           bool
}

// Samples yields those that are anywhere in a line of a log.
func Samples(text []byte) iter.Seq[Sample] { return find(text, schedStart, parseSample) }

// Collections yields those that are anywhere in a line of a log.
func Collections(text []byte) iter.Seq[Collection] { return find(text, gcStart, parseCollection) }

// IsSample reports whether a line from a [Sieve] is the scheduler's.
func IsSample(line []byte) bool { return bytes.HasPrefix(line, []byte(schedStart)) }

// LocalQueue returns the length of a processor's run queue, or 0 if text gives none.
// With scheddetail these follow a sample, and are not in its Queue.
func LocalQueue(text []byte) float64 {
	if i := bytes.Index(text, []byte(queueStart)); i >= 0 {
		if f, _, ok := match(queueShape, text[i:], nil); ok {
			return f[0]
		}
	}
	return 0
}

func find[T any](text []byte, start string, parse func([]byte) (T, bool)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for rest := text; ; rest = rest[len(start):] {
			i := bytes.Index(rest, []byte(start))
			if i < 0 {
				return
			}
			rest = rest[i:]
			if v, ok := parse(rest); ok && !yield(v) {
				return
			}
		}
	}
}

func parseSample(text []byte) (Sample, bool) {
	f, rest := schedLine.scan(text, make([]float64, 0, schedFigures))
	const required = 8 // the processors' queues are missing under scheddetail, and from a torn line
	if len(f) < required {
		return Sample{}, false
	}
	s := Sample{At: f[0] / 1e3, Procs: f[1], IdleProcs: f[2], Threads: f[3], Spinning: f[4], IdleThreads: f[6], Queue: f[7]}
	if len(f) > required {
		s.Queue += f[required]
	} else if len(rest) > 0 && rest[0] != ' ' { // the program's own output may have run into the number
		return Sample{}, false
	}
	return s, s.Procs >= 1 && s.IdleProcs <= s.Procs
}

func parseCollection(text []byte) (Collection, bool) {
	f, _ := gcLine.scan(text, make([]float64, 0, gcFigures))
	if len(f) < gcFigures {
		return Collection{}, false
	}
	const mb = 1 << 20
	cycle, began, clock, cpu, heap, procs, forced := f[0], f[1], f[4:7], f[7:12], f[12:16], f[17], f[18]
	return Collection{
		Cycle: int(cycle), Began: began, Ended: began + (clock[0]+clock[1]+clock[2])/1e3,
		CPU:  (cpu[0] + cpu[1] + cpu[2] + cpu[4]) / 1e3, // the fourth is on idle processors
		Heap: mb * heap[1], Live: mb * heap[2], Goal: mb * heap[3],
		Procs: procs, Forced: forced == 1,
	}, procs >= 1
}
