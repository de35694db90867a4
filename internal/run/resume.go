package run

import (
	"iter"

	"github.com/flyball-go/flyball/internal/joblog"
)

// An earlierRun is the jobs that need not run again.
type earlierRun = joblog.Set

func (c *config) readLog() (done earlierRun, err error) {
	if !c.resume && !c.resumeFailed {
		return done, nil
	}
	path, _ := c.logFile()
	return joblog.Done(path, c.resumeFailed)
}

// tasks yields the jobs that are left to run. An error ends it.
func (p *plan) tasks() iter.Seq2[task, error] {
	all := p.fromInputs
	if p.pipe {
		all = p.fromBlocks
	}
	return func(yield func(task, error) bool) {
		seq := 0
		for t, err := range all {
			seq++
			if t.seq = seq; (err != nil || !p.done.Has(seq)) && !yield(t, err) {
				return
			}
		}
	}
}
