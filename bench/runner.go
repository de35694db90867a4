package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

// grace is how long past its length a child may take, set-up included.
const grace = 15 * time.Second

// A runner gives each run a process of its own.
type runner struct {
	hashRate float64
	cores    sync.RWMutex // held alone by runs that use CPU
}

func newRunner() *runner { return &runner{hashRate: workload.Calibrate()} }

// run returns a measure for each window. A child's death is a result and not
// an error: the windows that it did not reach say why.
func (r *runner) run(s spec) ([]measure, error) {
	// Thousands of refused workers are a load even though each only sleeps.
	if f := s.Params.Family; !f.OnlySleeps() || f == workload.Reject && s.Contender == unbounded {
		r.cores.Lock()
		defer r.cores.Unlock()
	} else {
		r.cores.RLock()
		defer r.cores.RUnlock()
	}

	s.Env.HashRate = r.hashRate
	c := child{command: childCommandName, answers: len(s.Windows), timeout: s.length() + grace}
	if s.GoMemLimit > 0 {
		c.env = []string{fmt.Sprint("GOMEMLIMIT=", s.GoMemLimit)}
	}
	measures, died, err := isolate[measure](c, s)
	for len(measures) < len(s.Windows) {
		measures = append(measures, measure{Died: died})
	}
	return measures, err
}
