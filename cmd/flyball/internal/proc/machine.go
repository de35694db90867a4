package proc

import (
	"math"
	"runtime"
	"time"

	"github.com/flyball-go/flyball"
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

// A pressure is the kernel's running totals of stalls (PSI) and of idle time, which
// mean something only as differences. Those that can't be read are 0.
type pressure struct {
	cpu    time.Duration // for which some task was waiting for a core
	memory time.Duration // for which every busy task was waiting for memory
	idle   time.Duration // of all the machine's cores together
}

// A watch reads the machine, and differences its totals.
type watch struct {
	at       time.Time
	pressure pressure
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
	system := flyball.ReadMachine()
	m := machine{cores: system.Cores, memory: w.memory, tasks: w.last.tasks}
	if system.FreeMemory != math.MaxInt64 {
		ceiling := system.FreeMemory + memory
		// The lesser of two, since a job that ends between the readings counts twice.
		m.memory, w.memory = min(ceiling, w.memory), ceiling
	}
	if room := taskRoom(system.Cgroups); room != math.MaxInt64 {
		// Go dies if it can't start a thread, so some are kept for it.
		m.tasks = room + int64(tasks-min(runtime.GOMAXPROCS(0), 16)-6)
	}

	p := readPressure(system.Cgroups)
	share := func(now, before time.Duration) float64 {
		if before == 0 { // not read
			return 0
		}
		return max(float64(now-before)/float64(elapsed), 0)
	}
	m.thrashing = share(p.memory, w.pressure.memory) > thrashing
	if share(p.cpu, w.pressure.cpu) > contended {
		m.cores = min(m.cores, max(1, float64(cpu-w.cpu)/float64(elapsed)+share(p.idle, w.pressure.idle)))
	}
	w.at, w.pressure, w.cpu, w.last = time.Now(), p, cpu, m
	return m
}
