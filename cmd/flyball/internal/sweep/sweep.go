package sweep

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
)

// A setting is one way to run the command.
type setting struct {
	count int // or adaptive
	procs int // 0 leaves GOMAXPROCS alone
}

const adaptive = 0

func (s setting) String() string {
	name := "adaptive"
	if s.count != adaptive {
		name = fmt.Sprint("n=", s.count)
	}
	if s.procs > 0 {
		name += fmt.Sprint(" GOMAXPROCS=", s.procs)
	}
	return name
}

// A run is what came of running the command once.
type run struct {
	Seconds float64 `json:"seconds"`
	CPU     float64 `json:"cpu_seconds"`
	Memory  int64   `json:"peak_bytes"`

	failure   *failure
	recording string // the file, if a flyball limiter wrote one
}

// A failure is why a run can't be scored.
type failure struct {
	Kind    failureKind `json:"kind"`
	Message string      `json:"message"`
	Stderr  string      `json:"stderr,omitempty"` // the end of it
}

type failureKind string

const (
	exited     failureKind = "exit"
	timedOut   failureKind = "timeout"
	overMemory failureKind = "memory"
)

// A cell is the runs of one setting. It gets no more after one has failed.
type cell struct {
	setting
	runs    []run
	failure *failure
}

func (c *cell) scored() bool { return c.failure == nil && len(c.runs) > 0 }

func (c *cell) time() sample { return summarize(c.runs, func(r run) float64 { return r.Seconds }) }

// A reach is how the count gets to the program.
type reach string

const (
	byWords       reach = "words"
	byEnvironment reach = "environment"
	unseen        reach = "unseen" // FLYBALL_LIMIT is set, and nothing shows that it is read
)

// A sweep decides what to run next.
type sweep struct {
	*config
	run    func(context.Context, setting) (run, error) // an error ends the sweep
	status *status

	reach reach
	cells []*cell
}

// measure runs rounds, each of which has every setting once in a new order, so that
// a machine that drifts slows them alike. A new rung first catches up with the rest.
func (s *sweep) measure(ctx context.Context) error {
	if err := s.warmUp(ctx); err != nil {
		return err
	}
	order := rand.New(rand.NewPCG(1, 1))
	for due := s.due(); len(due) > 0; due = s.due() {
		order.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		for _, c := range due {
			s.status.begin(s.position() + c.String())
			r, err := s.run(ctx, c.setting)
			if err != nil {
				return err
			}
			s.status.end(r)
			c.failure = r.failure
			if c.failure == nil {
				c.runs = append(c.runs, r)
			}
		}
		s.climb()
	}
	return nil
}

// warmUp fills the caches with a run that is not scored, learns from it whether the
// program uses flyball, and lays out the first cells.
func (s *sweep) warmUp(ctx context.Context) error {
	counts := s.counts
	if len(counts) == 0 {
		counts = firstRungs(s.cores)
	}
	first := setting{adaptive, s.procs[len(s.procs)-1]}
	if s.adaptive == "" && (s.mentions(placeholder) || s.mentions(limitVariable)) {
		first.count = counts[len(counts)/2]
	}
	s.status.begin("warm-up")
	r, err := s.run(ctx, first)
	if err != nil {
		return err
	}
	s.status.end(r)

	switch {
	case s.mentions(placeholder):
		s.reach = byWords
	case s.mentions(limitVariable), r.recording != "":
		s.reach = byEnvironment
	default:
		s.reach = unseen
		if r.failure == nil {
			s.status.say(unseenWarning)
		}
	}
	if s.adaptive != "" || first.count == adaptive && r.recording != "" {
		counts = append([]int{adaptive}, counts...)
	}
	for _, procs := range s.procs {
		for _, count := range counts {
			s.cells = append(s.cells, &cell{setting: setting{count, procs}})
		}
	}
	return nil
}

// due returns the unfinished cells that have had the fewest runs.
func (s *sweep) due() []*cell {
	open := slices.DeleteFunc(slices.Clone(s.cells), func(c *cell) bool { return c.failure != nil || len(c.runs) == s.runs })
	fewest := s.runs
	for _, c := range open {
		fewest = min(fewest, len(c.runs))
	}
	return slices.DeleteFunc(open, func(c *cell) bool { return len(c.runs) > fewest })
}

// position says which run is next, of those planned so far.
func (s *sweep) position() string {
	done, left := 0, 0
	for _, c := range s.cells {
		done += len(c.runs)
		if c.failure != nil {
			done++
		} else {
			left += s.runs - len(c.runs)
		}
	}
	return fmt.Sprintf("%d/%d  ", done+1, done+left)
}
