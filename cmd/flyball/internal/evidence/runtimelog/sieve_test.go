package runtimelog

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var runtimeLines = []string{
	"SCHED 1009ms: gomaxprocs=2 idleprocs=0 threads=5 spinningthreads=0 needspinning=1 idlethreads=0 runqueue=45 [ 4 12 ] schedticks=[ 53 52 ]\n",
	"SCHED 0ms: gomaxprocs=2 idleprocs=1 threads=4 spinningthreads=1 idlethreads=1 runqueue=0 [0 0]\n",
	"gc 7 @0.112s 12%: 0.021+3.4+0.004 ms clock, 0.042+0.11/1.7/0+0.008 ms cpu, 4->5->2 MB, 5 MB goal, 0 MB stacks, 0 MB globals, 2 P\n",
	"gc 8 @1.250s 3%: 0.021+14+0.004 ms clock, 0.042+0/7/0+0.008 ms cpu, 4->5->2 MB, 5 MB goal, 8 P (forced)\n",
}

var programLines = []string{"2026/01/02 served\n", "42\n", "\n", " indented\n", "starting gc now\n", "gc 12 objects\n", "SCHED is a word\n", "50%\r"}

func sift(writes ...string) (runtime []string, program string) {
	var own strings.Builder
	s := &Sieve{Program: &own, Runtime: func(line []byte) { runtime = append(runtime, string(line)) }}
	for _, w := range writes {
		_, _ = s.Write([]byte(w))
	}
	s.Flush()
	return runtime, own.String()
}

// pieces returns the writes in which the runtime prints a line.
func pieces(line string) []string {
	return regexp.MustCompile(`[\d.]+|[^\d.]+`).FindAllString(line, -1)
}

func TestWritesInterleave(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		outer, inner := runtimeLines[random.IntN(2)], runtimeLines[2+random.IntN(2)]
		writes := pieces(outer)
		writes = slices.Insert(writes, 1+random.IntN(len(writes)-1), pieces(inner)...)
		var own []string
		for at := random.IntN(9); at < len(writes); at += 1 + random.IntN(9) {
			own = append(own, programLines[random.IntN(len(programLines))])
			writes = slices.Insert(writes, at, own[len(own)-1])
		}
		if runtime, program := sift(writes...); !slices.Equal(runtime, []string{inner, outer}) || program != strings.Join(own, "") {
			t.Fatalf("%q gave %q and %q", writes, runtime, program)
		}
	}
}

// Outside Linux, writes run together.
func TestWritesRunTogether(t *testing.T) {
	line := runtimeLines[0]
	at := strings.Index(line, "5 spinning")
	runtime, program := sift("a\n50%" + runtimeLines[2] + line[:at] + programLines[0] + line[at:] + "b")
	if !slices.Equal(runtime, []string{runtimeLines[2], line}) || program != "a\n50%"+programLines[0]+"b" {
		t.Errorf("got %q and %q", runtime, program)
	}
}

func TestEndingInMidLine(t *testing.T) {
	if _, program := sift("done\n", runtimeLines[0][:40]); program != "done\n" {
		t.Errorf("the runtime's last words came through: %q", program)
	}
	if _, program := sift("gc ", "5"); program != "gc 5" {
		t.Errorf("the program's last words are %q", program)
	}
}

func FuzzSieve(f *testing.F) {
	f.Add(runtimeLines[0][:50], "hello\n", runtimeLines[0][50:]+runtimeLines[2])
	f.Fuzz(func(t *testing.T, a, b, c string) {
		runtime, program := sift(a, b, c)
		all, got := a+b+c, len(program)+len(strings.Join(runtime, ""))
		if got > len(all) || !strings.ContainsAny(all, "=@") && len(program) != len(all) {
			t.Errorf("got %q and %q", runtime, program)
		}
	})
}

func TestForcedCollection(t *testing.T) {
	runtime, program := sift("GC forced\n", "GC forced by us\n", "GC forced", "\n", "GC\n")
	if !slices.Equal(runtime, []string{"GC forced\n", "GC forced\n"}) || program != "GC forced by us\nGC\n" {
		t.Errorf("got %q and %q", runtime, program)
	}
}
