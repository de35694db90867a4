package proc

import (
	"math"
	"runtime"
	"time"

	"github.com/flyball-go/flyball/internal/sensor"
)

const (
	// machinePeriod is how often the machine is read. Shorter notices other
	// programs sooner, and takes a hiccup for pressure.
	machinePeriod = 200 * time.Millisecond

	// thrashing is the share of time lost to waiting for memory above which jobs
	// are shed. Lower takes a turnover of the page cache for a shortage.
	thrashing = 0.2

	// contended is the share of time with a queue for the CPU above which cores
	// that other programs keep busy are not counted as ours to fill.
	contended = 0.5
)

// A machine is what the system has for all the jobs together.
type machine struct {
	cores         float64
	memory, tasks int64 // math.MaxInt64 if unknown
	thrashing     bool
}

// A watch reads the machine, and differences its totals.
type watch struct {
	at       time.Time
	pressure sensor.Pressure
	cpu      time.Duration
	memory   int64
	last     machine
}

// read is given what the jobs have used and now hold.
func (w *watch) read(cpu time.Duration, memory int64, tasks int) machine {
	elapsed, first := time.Since(w.at), w.at.IsZero()
	if elapsed < machinePeriod {
		return w.last
	}
	if first {
		w.memory, w.last.tasks = math.MaxInt64, math.MaxInt64
	}
	m := machine{cores: sensor.MachineCores(), memory: w.memory, tasks: w.last.tasks}
	if ceiling, ok := sensor.MemoryCeiling(memory); ok {
		// The lesser of two, since a job that ends between the readings counts twice.
		m.memory, w.memory = min(ceiling, w.memory), ceiling
	}
	if room, ok := sensor.TaskRoom(); ok {
		// Go dies if it can't start a thread, so some are kept for it.
		m.tasks = room + int64(tasks-min(runtime.GOMAXPROCS(0), 16)-6)
	}

	p := sensor.ReadPressure()
	share := func(now, before time.Duration) float64 {
		if before == 0 { // not read
			return 0
		}
		return max(float64(now-before)/float64(elapsed), 0)
	}
	m.thrashing = share(p.Memory, w.pressure.Memory) > thrashing
	if share(p.CPU, w.pressure.CPU) > contended {
		m.cores = min(m.cores, max(1, float64(cpu-w.cpu)/float64(elapsed)+share(p.Idle, w.pressure.Idle)))
	}
	w.at, w.pressure, w.cpu, w.last = time.Now(), p, cpu, m
	return m
}
