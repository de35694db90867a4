//go:build linux || darwin || windows

package sensor

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"testing/synctest"
)

const mib = 1 << 20

func TestCPUTimeAdvances(t *testing.T) {
	start, ok := CPUTime()
	if !ok {
		t.Fatal("no reading")
	}
	for range 100_000_000 { // asking is itself work
		if now, _ := CPUTime(); now > start {
			return
		}
	}
	t.Errorf("stuck at %v", start)
}

func TestCoresFollowsGOMAXPROCS(t *testing.T) {
	before := Cores()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := Cores(); got <= 0 || got != min(before, 1) {
		t.Errorf("Cores() = %v, and %v before GOMAXPROCS(1)", got, before)
	}
}

func TestRuntimeHasEveryMetric(t *testing.T) {
	readRuntime()
	for _, s := range samples {
		if s.Value.Kind() != metrics.KindUint64 {
			t.Errorf("%s is gone", s.Name)
		}
	}
}

func touched(size int) []byte {
	b := make([]byte, size)
	for i := 0; i < size; i += 4096 {
		b[i] = 1
	}
	return b
}

// heapUsed leaves out the memory of the race detector.
func heapUsed() int64 { return gaugeOf(0, 0).read(0, readRuntime(), 0).Used }

func TestUsedFollowsTheHeap(t *testing.T) {
	for _, c := range []struct {
		gogc     int
		min, max int64
	}{{100, 120 * mib, 160 * mib}, {-1, 60 * mib, 96 * mib}} {
		old := debug.SetGCPercent(c.gogc)
		debug.FreeOSMemory()
		before := heapUsed()
		block := touched(64 * mib)
		runtime.GC()
		during := heapUsed()
		resident, _ := residentMemory()
		m := ReadLevels(32 * mib).Memory
		runtime.KeepAlive(block)
		runtime.GC()
		after := heapUsed()
		debug.SetGCPercent(old)

		if grown := during - before; grown < c.min || grown > c.max {
			t.Errorf("GOGC=%d: 64 MiB counted as %d MiB", c.gogc, grown/mib)
		}
		if resident < 60*mib || m.Used < c.min || m.Room > 32*mib-m.Used {
			t.Errorf("GOGC=%d: holding 64 MiB under 32: %+v, resident %d", c.gogc, m, resident)
		}
		if kept := after - before; kept > 16*mib {
			t.Errorf("GOGC=%d: %d MiB still counted once freed", c.gogc, kept/mib)
		}
	}
}

func TestRoomFollowsGOMEMLIMIT(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(48 * mib))
	block := touched(32 * mib)
	runtime.GC()
	if m := ReadLevels(0).Memory; !m.Bounded || m.Room > 16*mib {
		t.Errorf("holding 32 MiB under 48: %+v", m)
	}
	runtime.KeepAlive(block)
}

func TestCollectActsOnlyIfTheRuntimeHasNot(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	collect := func() (cycles int64) {
		collector.restEnd = 0
		before := readRuntime().cycles
		synctest.Test(t, func(*testing.T) { Collect() }) // which waits for its goroutine
		return readRuntime().cycles - before
	}
	runtime.GC()
	if first, second := collect(), collect(); first != 0 || second != 1 {
		t.Errorf("%d collections came just after one, and then %d", first, second)
	}
}

func TestThreadsAreBoundedByTheRuntime(t *testing.T) {
	if l := ReadLevels(0).Threads; !l.Bounded || l.Room <= 0 || l.Used+l.Room >= 10_000 {
		t.Errorf("got %+v", l)
	}
}

func TestReadingsInAndOutOfBubbles(t *testing.T) {
	read := func() {
		if m := ReadLevels(0).Memory; !m.Bounded || m.Used <= 0 || Cores() <= 0 {
			t.Errorf("got %+v and %v cores", m, Cores())
		}
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(read)
		synctest.Test(t, func(*testing.T) { read() })
	}
	wg.Wait()
}

func BenchmarkCPUTime(b *testing.B) {
	for b.Loop() {
		CPUTime()
	}
}

func BenchmarkCores(b *testing.B) {
	for b.Loop() {
		Cores()
	}
}

func BenchmarkReadLevels(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		ReadLevels(0)
	}
}
