package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

// grace is how long past its length a child may take, set-up included.
const grace = 15 * time.Second

// A runner gives each run a process of its own.
type runner struct {
	self     string
	hashRate float64
	cores    sync.RWMutex // held alone by runs that use CPU
}

func newRunner() (*runner, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return &runner{self: self, hashRate: workload.Calibrate()}, prepareChildren()
}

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
	input, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithTimeout(context.Background(), s.length()+grace)
	defer kill()
	cmd := exec.CommandContext(ctx, r.self, childCommandName)
	// A crash would otherwise print thousands of stacks.
	cmd.Env = append(os.Environ(), "GOTRACEBACK=none")
	if s.GoMemLimit > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprint("GOMEMLIMIT=", s.GoMemLimit))
	}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	var measures []measure
	for reports := json.NewDecoder(stdout); len(measures) < len(s.Windows); {
		var m measure
		if reports.Decode(&m) != nil {
			break
		}
		measures = append(measures, m)
	}
	kill() // An overloaded server can take minutes to drain.
	exit := cmd.Wait()
	for len(measures) < len(s.Windows) {
		reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		measures = append(measures, measure{Died: cmp.Or(reason, fmt.Sprint(exit))})
	}
	return measures, nil
}
