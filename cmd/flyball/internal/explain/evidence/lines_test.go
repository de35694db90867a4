package evidence

import (
	"math"
	"strings"
	"testing"
)

func TestSchedFields(t *testing.T) {
	want := schedLine{at: 1.5, procs: 3, idleProcs: 1, threads: 9, idleThreads: 4, queue: 28}
	for _, line := range []string{
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=5 [6 7 10]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [6 7 10]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [ 6 7 10 ] schedticks=[ 1 2 3 ]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=28 gcwaiting=0 nmidlelocked=0 stopwait=0 sysmonwait=0",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=28 [6 72026/01/02 served",
	} {
		if got, ok := parseSched(cursor{rest: []byte(line)}); !ok || got != want {
			t.Errorf("%s gave %+v, %v", line, got, ok)
		}
	}
}

func TestGCFields(t *testing.T) {
	const start = "7 @1.500s 12%: 50+150+50 ms clock, 100+25/125/999+250 ms cpu, 4->5->2 MB, 6 MB goal, "
	want := gcLine{cycle: 7, began: 1.5, ended: 1.75, cpu: 0.5, heap: 5 << 20, live: 2 << 20, goal: 6 << 20, procs: 16, forced: true}
	for _, end := range []string{"16 P (forced)", "1 MB stacks, 3 MB globals, 16 P (forced)"} {
		line := start + end
		if got, ok := parseGC(cursor{rest: []byte(line)}); !ok || got != want {
			t.Errorf("%s gave %+v, %v", line, got, ok)
		}
		for n := range strings.Index(line, " P") + 2 {
			if _, ok := parseGC(cursor{rest: []byte(line[:n])}); ok {
				t.Errorf("%q was taken for a whole line", line[:n])
			}
		}
	}
}

// An excerpt from an old process has the share of its own stretch, not of the past.
func TestCollectorShareOfAnExcerpt(t *testing.T) {
	const rest = "s 1%: 0+0+0 ms clock, 0+400/400/0+0 ms cpu, 4->5->2 MB, 6 MB goal, 2 P\n"
	var e Evidence
	err := e.Read("input", strings.NewReader("gc 900 @5000.000"+rest+"gc 901 @5001.000"+rest+"gc 950 @5050.000"+rest+"gc 951 @5051.000"+rest))
	if got := e.Logged.Collector.Share.Value(); err != nil || math.Abs(got-0.4) > 1e-9 {
		t.Errorf("got %v and %v, want 0.4", got, err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [ 6 7 10 ]")
	f.Add("7 @1.500s 12%: 5+1+5 ms clock, 1+2/1/9+2 ms cpu, 4->5->2 MB, 6 MB goal, 1 MB stacks, 3 MB globals, 16 P (forced)")
	f.Fuzz(func(t *testing.T, line string) {
		c := cursor{rest: []byte(line)}
		if l, ok := parseSched(c); ok && !(l.idleProcs <= l.procs && l.procs >= 1 && l.queue >= 0 && l.at < 1e15) {
			t.Errorf("got %+v", l)
		}
		if l, ok := parseGC(c); ok && !(l.began <= l.ended && l.procs >= 1 && l.cpu >= 0 && l.ended < 1e16) {
			t.Errorf("got %+v", l)
		}
	})
}
