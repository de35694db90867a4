package proc

import (
	"sync"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// Samples are at least samplePeriod apart, and further if they would take more
// than one part in sampleShare of a core, up to slowestPeriod. More samples
// see growth sooner, and take CPU from the jobs.
const (
	samplePeriod  = 20 * time.Millisecond
	slowestPeriod = time.Second
	sampleShare   = 50
)

// The law judges the first jobs by their CPU time within some 20 ms. So at first the
// period is a quarter of the time since they started, and at least firstPeriod.
// Shorter samples programs that are still loading, and slows a run of brief jobs.
const firstPeriod = 2 * time.Millisecond

// While jobs could fill memory before the next sample, at fillRate bytes a second
// on each core, samples may come every tightPeriod and take one part in tightShare.
// Fewer samples let jobs pass the limit by more before they are paused.
const (
	fillRate    = 4 << 30
	tightPeriod = 4 * time.Millisecond
	tightShare  = 8
)

// A sampler looks at the jobs' trees and the machine, while there are jobs.
type sampler struct {
	since  time.Time // the first job started
	census tree.Census
	watch  watch
	brake  brake
	braked sync.Once // says that jobs are paused
}

func (s *sampler) run(m *meter) {
	if s.since.IsZero() {
		s.since = time.Now()
	}
	var cost, before time.Duration
	for ended := -1; ; {
		// The lesser of two, since one may have been kept waiting for a core.
		period := m.period(min(cost, before))
		if m.guarded {
			period = min(period, max(time.Since(s.since)/4, firstPeriod))
		}
		time.Sleep(period)
		began := time.Now()
		var due []*Process
		m.mu.Lock()
		for p := range m.accounts {
			if began.Sub(p.began) >= min(period, samplePeriod)/2 { // a brief job's end tells enough
				due = append(due, p)
			}
		}
		if len(m.accounts) == 0 && ended == m.forecast.ended {
			m.sampling, m.forecast.running = false, size{}
			m.mu.Unlock()
			return
		}
		ended = m.forecast.ended
		m.mu.Unlock()

		s.sample(m, due)
		s.restrain(m)
		cost, before = time.Since(began), cost
	}
}

func (s *sampler) sample(m *meter, due []*Process) {
	usage, ok := survey(&s.census, due)
	if !ok {
		return
	}
	var largest size
	var age time.Duration
	running := 0
	for _, u := range usage {
		running += u.Running
	}
	m.mu.Lock()
	now, tasks, share := m.now(), len(m.accounts), min(m.machine.cores/float64(max(running, 1)), 1)
	for i, p := range due {
		if a := m.accounts[p]; a != nil {
			m.sampled(a, now, usage[i], share)
			largest, age = largest.max(a.peak), max(age, time.Since(p.began))
			tasks += max(usage[i].Tasks-1, 0)
		}
	}
	m.forecast.running, m.forecast.age = largest, age
	memory := m.memory
	m.mu.Unlock()

	cpu, _, _ := m.CPU()
	machine := s.watch.read(cpu, memory, tasks)
	m.mu.Lock()
	m.machine = machine
	m.mu.Unlock()

	for i, p := range due {
		p.whileRunning(func() { p.branch(usage[i]) })
		if usage[i].Stopped {
			p.stopped()
		}
	}
}

// period returns the time to leave before a sample that takes cost.
func (m *meter) period(cost time.Duration) time.Duration {
	period := min(max(sampleShare*cost, samplePeriod), slowestPeriod)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.guarded || len(m.accounts) < 2 {
		return period
	}
	fillers := max(min(m.machine.cores, float64(len(m.accounts))), 1)
	untilFull := min(float64(m.capacity()-m.memory)/(fillRate*fillers), period.Seconds())
	return min(period, max(time.Duration(untilFull*float64(time.Second)), tightShare*cost, tightPeriod))
}

// restrain pauses and resumes jobs as the brake says.
func (s *sampler) restrain(m *meter) {
	if !m.guarded || !canPause {
		return
	}
	m.mu.Lock()
	loads := make([]load, 0, len(m.accounts))
	for p, a := range m.accounts {
		loads = append(loads, load{job: p, began: p.began, memory: a.usage.Memory, paused: a.paused, freed: a.freed})
	}
	s.brake.apply(loads, reading{
		at: time.Now(), capacity: m.capacity(), largest: m.forecast.largest().memory, cpu: m.spent, ended: m.forecast.ended,
	})
	var changed []load
	pausing := false
	for _, l := range loads {
		a := m.accounts[l.job]
		if l.paused != a.paused {
			changed = append(changed, l)
		}
		a.paused, a.freed, pausing = l.paused, l.freed, pausing || l.paused
	}
	m.pausing.Store(pausing)
	m.mu.Unlock()

	for _, l := range changed {
		l.job.setPaused(l.paused)
	}
	if pausing {
		// Not awaited: standard error may be blocked, and paused jobs depend on the sampler.
		s.braked.Do(func() { go say("memory is full, so some jobs are paused until others end") })
	}
}
