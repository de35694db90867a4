package jobs

import (
	"time"

	"github.com/flyball-go/flyball/internal/tree"
)

// Samples are at least samplePeriod apart, and further if they would take more
// than one part in sampleShare of a core, up to slowestPeriod. More samples
// see growth sooner, and take CPU from the jobs.
const (
	samplePeriod  = 20 * time.Millisecond
	slowestPeriod = time.Second
	sampleShare   = 50
)

// A sampler looks at the jobs' trees and the machine, while there are jobs.
type sampler struct {
	census tree.Census
	watch  watch
}

func (s *sampler) run(m *meter) {
	var cost, before time.Duration
	for ended := -1; ; {
		// The lesser of two, since one may have been kept waiting for a core.
		time.Sleep(min(max(sampleShare*min(cost, before), samplePeriod), slowestPeriod))
		began := time.Now()
		var due []*Process
		m.mu.Lock()
		for p := range m.accounts {
			if began.Sub(p.began) >= samplePeriod/2 { // a brief job's end tells enough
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
	m.mu.Lock()
	now, tasks := m.now(), len(m.accounts)
	for i, p := range due {
		if a := m.accounts[p]; a != nil {
			m.sampled(a, now, usage[i])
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
		if usage[i].Stopped {
			p.stopped()
		}
	}
}
