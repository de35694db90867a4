package proc

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// A meter measures a pool's jobs. It keeps totals that a sampler and the jobs'
// ends bring up to date, so that reading it costs next to nothing.
type meter struct {
	limit   int64 // on memory; 0 for none
	guarded bool  // memory bounds the jobs
	epoch   time.Time
	pausing atomic.Bool // some job is paused, so none may start
	sampler sampler

	mu       sync.Mutex
	accounts map[*Process]*account
	sampling bool
	informed bool // some job has been sampled, or has ended
	machine  machine
	forecast forecast
	memory   int64         // of the running jobs
	cpu      ramp          // of all jobs
	shown    float64       // the most CPU time that has been reported
	spent    time.Duration // the CPU time that samples have seen
	recent   struct{ cpu, took float64 }
}

// An account is what is known of one running job.
type account struct {
	usage  tree.Usage // at the last sample
	at     float64    // which was taken then
	used   float64    // its CPU seconds then, with those for which it was ready to run
	cpu    ramp
	peak   size
	mapped int64

	paused, freed bool // by the brake
}

// A ramp is CPU seconds as a line through time. Between samples a job is taken
// to go on as it was, or the law's short rounds would see all or nothing.
type ramp struct{ base, rate float64 }

func newMeter(limit int64) *meter {
	m := &meter{limit: limit, epoch: time.Now(), accounts: make(map[*Process]*account)}
	m.machine = m.sampler.watch.read(0, 0, 0)
	return m
}

func (m *meter) now() float64 { return time.Since(m.epoch).Seconds() }

// project has a job go on from used seconds now, at rate.
func (m *meter) project(a *account, now, used, rate float64) {
	next := ramp{used - rate*now, rate}
	m.cpu.base += next.base - a.cpu.base
	m.cpu.rate += next.rate - a.cpu.rate
	a.cpu, a.at = next, now
}

// open returns the account of a job that is about to start, which on a busy machine takes a while.
func (m *meter) open() *account {
	m.mu.Lock()
	defer m.mu.Unlock()
	a := new(account)
	spare := max(m.machine.cores-m.cpu.rate, 0) // more would have to be taken back, and read as idleness
	m.project(a, m.now(), 0, min(m.usualRate(), spare))
	return a
}

// drop closes the account of a job that did not start.
func (m *meter) drop(a *account) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.project(a, 0, 0, 0)
}

func (m *meter) started(p *Process, a *account) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.accounts[p] = a
	if !m.sampling {
		m.sampling = true
		go m.sampler.run(m)
	}
}

// usualRate returns the cores that a new job is expected to keep busy: as many as
// those that ended of late, or else as those that are running. The first jobs are
// taken to compute, since the law would answer idle cores with many more.
func (m *meter) usualRate() float64 {
	if !m.informed {
		return 1
	}
	if m.recent.took > 0 {
		return m.recent.cpu / m.recent.took
	}
	return m.cpu.rate / float64(max(len(m.accounts), 1))
}

// sampled notes what a job's tree was seen to use, when each process that was ready
// to run had share of a core. The caller holds the lock.
func (m *meter) sampled(a *account, now float64, u tree.Usage, share float64) {
	u.CPU = max(u.CPU, a.usage.CPU) // an orphan takes its time with it
	elapsed := max(now-a.at, 1e-3)
	// The kernel's count comes late, and leaves out waiting for a core. Either would make a job
	// that computes look idle, so what is ready to run is taken to have run since the last sample.
	used := max(a.used+elapsed*share*float64(u.Running), u.CPU.Seconds())
	m.project(a, now, used, (used-a.used)/elapsed)
	a.used, m.informed = used, true
	m.memory += u.Memory - a.usage.Memory
	m.spent += u.CPU - a.usage.CPU
	a.usage, a.peak, a.mapped = u, a.peak.max(size{u.Memory, u.Tasks}), max(a.mapped, u.Mapped)
}

// ended closes a job's account. The kernel's figures in e miss no peak but cover
// one process, and the samples cover the tree, so e gets the larger of each.
func (m *meter) ended(p *Process, e *Exit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	a := m.accounts[p]
	delete(m.accounts, p)
	e.CPU, e.PeakMemory = max(e.CPU, a.usage.CPU), max(e.PeakMemory-a.mapped, a.peak.memory)
	m.project(a, 0, max(e.CPU.Seconds(), a.used-tree.Lag.Seconds()), 0) // waiting for a core still counts
	m.informed = true
	m.memory -= a.usage.Memory
	m.recent.cpu = 0.9*m.recent.cpu + e.CPU.Seconds()
	m.recent.took = 0.9*m.recent.took + e.Took.Seconds()
	m.forecast.add(size{e.PeakMemory, a.peak.tasks}, len(m.accounts))
}

// capacity is the memory that all jobs may hold, or math.MaxInt64.
func (m *meter) capacity() int64 {
	if m.limit > 0 {
		return min(m.limit, m.machine.memory)
	}
	return m.machine.memory
}

// fits returns how many jobs there is memory for, how many may run while the machine
// is thrashing, and how many there are processes for.
func (m *meter) fits() (byMemory, byPressure, byTasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	byMemory, byPressure = math.MaxInt, math.MaxInt
	if m.guarded {
		byMemory = m.forecast.byMemory(m.capacity())
	}
	if m.guarded && m.machine.thrashing { // the forecast has failed, so no job that ends is replaced
		byPressure = len(m.accounts) - 1
	}
	return byMemory, byPressure, m.forecast.byTasks(m.machine.tasks)
}

// CPU counts this process too, since starting jobs can be most of the work.
func (m *meter) CPU() (time.Duration, float64, bool) {
	own := ownCPU()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shown = max(m.shown, m.cpu.base+m.cpu.rate*m.now())
	return own + time.Duration(m.shown*float64(time.Second)), m.machine.cores, true
}

func (m *meter) Memory() (used, perJob int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.memory, m.forecast.largest().memory
}
