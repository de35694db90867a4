package proc

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// running returns a meter of n jobs that only the test samples.
func running(n int) *meter {
	m := newMeter(0)
	m.guarded, m.sampling, m.machine.cores = true, true, 4
	for range n {
		m.started(new(Process), m.open())
	}
	return m
}

func TestYoungJobsShowTheirCPUTime(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		usage func(age time.Duration) tree.Usage
		cores float64
	}{
		"asleep":           {func(time.Duration) tree.Usage { return tree.Usage{CPU: ms} }, 0},
		"computing":        {func(age time.Duration) tree.Usage { return tree.Usage{CPU: age.Truncate(4 * ms), Running: 1} }, 1},
		"brief children":   {func(age time.Duration) tree.Usage { return tree.Usage{CPU: (age / 2).Truncate(10*ms) * 2, Running: 1} }, 1},
		"four threads":     {func(age time.Duration) tree.Usage { return tree.Usage{CPU: 4 * age} }, 4},
		"asleep after all": {func(age time.Duration) tree.Usage { return tree.Usage{CPU: min(age, ms), Running: int(2 * ms / age)} }, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := running(1)
			for age := 2 * ms; age < 20*ms; age += 2 * ms {
				time.Sleep(2 * ms)
				for _, a := range m.accounts {
					m.sampled(a, m.now(), c.usage(age), 1)
				}
				m.CPU()
			}
			time.Sleep(2 * ms)
			if _, _, ok := m.CPU(); !ok || math.Abs(m.shown/m.now()-c.cores) > 0.15 {
				t.Errorf("%s: %.2f cores, %v", name, m.shown/m.now(), ok)
			}
		})
	}
}

func TestFirstJobsComputeUntilTheyAreSeen(t *testing.T) {
	for jobs, cores := range map[int]float64{1: 1, 3: 3, 9: 4} {
		synctest.Test(t, func(t *testing.T) {
			m := running(0)
			for range jobs {
				m.open()
			}
			m.drop(m.open())
			time.Sleep(time.Second)
			if _, _, ok := m.CPU(); !ok || m.shown != cores {
				t.Errorf("%d jobs keep %.2f cores busy, %v; want %v", jobs, m.shown, ok, cores)
			}
		})
	}
}

func TestWaitingForACoreIsNotIdleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := running(1)
		time.Sleep(time.Second)
		for p, a := range m.accounts {
			m.sampled(a, m.now(), tree.Usage{CPU: time.Millisecond, Running: 1}, 1)
			m.ended(p, &Exit{CPU: time.Millisecond, Took: time.Second})
		}
		m.CPU()
		if m.shown < 0.9 {
			t.Errorf("a second of wanting a core counts for %.2f", m.shown)
		}
	})
}

func TestRoomForJobs(t *testing.T) {
	p := &Pool{meter: running(5), files: 100}
	p.meter.machine = machine{memory: math.MaxInt64, tasks: math.MaxInt64}
	p.held.Store(5)
	check := func(when string, want int) {
		if got, why := (host{p.meter, p}).Room(); got != want {
			t.Errorf("%s: room for %d (%s), want %d", when, got, why, want)
		}
	}
	check("at first", 100)
	p.parked.Store(2)
	check("while permits wait for slots", 7)
	p.meter.machine.thrashing = true
	check("while thrashing", 4)
	p.meter.guarded = false
	check("with a fixed number", 7)
}
