package runtimelog

import (
	"slices"
	"strings"
	"testing"
)

func TestSchedFields(t *testing.T) {
	want := Sample{At: 1.5, Procs: 3, IdleProcs: 1, Spinning: 2, Threads: 9, IdleThreads: 4, Queue: 28}
	for _, line := range []string{
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=5 [6 7 10]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [6 7 10]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [ 6 7 10 ] schedticks=[ 1 2 3 ]",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=28 gcwaiting=0 nmidlelocked=0 stopwait=0 sysmonwait=0",
		"1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 idlethreads=4 runqueue=28 [6 72026/01/02 served",
	} {
		if got, ok := parseSample([]byte(schedStart + line)); !ok || got != want {
			t.Errorf("%s gave %+v, %v", line, got, ok)
		}
	}
}

func TestGCFields(t *testing.T) {
	const start = "7 @1.500s 12%: 50+150+50 ms clock, 100+25/125/999+250 ms cpu, 4->5->2 MB, 6 MB goal, "
	want := Collection{Cycle: 7, Began: 1.5, Ended: 1.75, CPU: 0.5, Heap: 5 << 20, Live: 2 << 20, Goal: 6 << 20, Procs: 16, Forced: true}
	for _, end := range []string{"16 P (forced)", "1 MB stacks, 3 MB globals, 16 P (forced)"} {
		line := start + end
		if got, ok := parseCollection([]byte(gcStart + line)); !ok || got != want {
			t.Errorf("%s gave %+v, %v", line, got, ok)
		}
		for n := range strings.Index(line, " P") + 2 {
			if _, ok := parseCollection([]byte(gcStart + line[:n])); ok {
				t.Errorf("%q was taken for a whole line", line[:n])
			}
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("1500ms: gomaxprocs=3 idleprocs=1 threads=9 spinningthreads=2 needspinning=1 idlethreads=4 runqueue=5 [ 6 7 10 ]")
	f.Add("7 @1.500s 12%: 5+1+5 ms clock, 1+2/1/9+2 ms cpu, 4->5->2 MB, 6 MB goal, 1 MB stacks, 3 MB globals, 16 P (forced)")
	f.Fuzz(func(t *testing.T, line string) {
		if l, ok := parseSample([]byte(schedStart + line)); ok && !(l.IdleProcs <= l.Procs && l.Procs >= 1 && l.Queue >= 0 && l.At < 1e15) {
			t.Errorf("got %+v", l)
		}
		if l, ok := parseCollection([]byte(gcStart + line)); ok && !(l.Began <= l.Ended && l.Procs >= 1 && l.CPU >= 0 && l.Ended < 1e16) {
			t.Errorf("got %+v", l)
		}
	})
}

func TestWhatIsSiftedCanBeRead(t *testing.T) {
	fill := strings.NewReplacer("#", "1", "*", " 1 2 ")
	for _, shape := range shapes {
		line := fill.Replace(shape)
		sifted, program := sift(line)
		read := len(slices.Collect(Samples([]byte(line)))) + len(slices.Collect(Collections([]byte(line))))
		if !slices.Equal(sifted, []string{line}) || program != "" || read != 1 && line != forcedLine {
			t.Errorf("%q was sifted into %q and %q, and read %d times", line, sifted, program, read)
		}
	}
}
