package sweep

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

const placeholder = "{n}"

// Past these a flag is taken for a slip of the keyboard.
const (
	maxCount = 1 << 20
	maxRuns  = 1000
)

type config struct {
	words    []string
	counts   []int // none to climb
	procs    []int // only 0 to leave GOMAXPROCS alone
	runs     int
	adaptive string
	timeout  time.Duration
	memory   size.Bytes
	cores    int

	json, bench, quiet bool
	html               string
}

func (c *config) register(f *pflag.FlagSet) {
	f.SetInterspersed(false)
	f.SortFlags = false
	f.IntSliceVarP(&c.counts, "counts", "n", nil, "try this `LIST` of counts, such as 1,4,16")
	f.IntSliceVar(&c.procs, "procs", nil, "repeat the ladder at each GOMAXPROCS in `LIST`")
	f.IntVarP(&c.runs, "runs", "r", 5, "time each count `N` times")
	f.StringVar(&c.adaptive, "adaptive", "", "also run with `WORD` for {n}, which makes the program tune itself")
	f.DurationVar(&c.timeout, "timeout", 10*time.Minute, "end a run after `TIME`; 0 for never")
	f.Var(&c.memory, "memory-limit", "end a run whose processes hold over `SIZE` (default 3/4 of what is available)")
	f.BoolVar(&c.json, "json", false, "print JSON")
	f.BoolVar(&c.bench, "bench", false, "print Go's benchmark format, for benchstat")
	f.StringVar(&c.html, "html", "", "also write a page of charts to `FILE`")
	f.BoolVarP(&c.quiet, "quiet", "q", false, "show no progress")
}

// check also fills in the defaults.
func (c *config) check() error {
	outside := func(n int) bool { return n < 1 || n > maxCount }
	switch {
	case len(c.words) == 0:
		return errors.New("no command to sweep")
	case slices.ContainsFunc(c.counts, outside):
		return fmt.Errorf("--counts must be from 1 to %d", maxCount)
	case slices.ContainsFunc(c.procs, outside):
		return fmt.Errorf("--procs must be from 1 to %d", maxCount)
	case c.runs < 1 || c.runs > maxRuns:
		return fmt.Errorf("--runs must be from 1 to %d", maxRuns)
	case c.timeout < 0:
		return errors.New("--timeout is negative")
	case c.json && c.bench:
		return errors.New("--json and --bench can't both be printed")
	case c.adaptive != "" && !c.mentions(placeholder):
		return errors.New("--adaptive needs a {n} in the command")
	}
	c.counts, c.procs = distinct(c.counts), distinct(c.procs)
	if len(c.procs) == 0 {
		c.procs = []int{0}
	}
	machine := flyball.ReadMachine()
	if c.memory == 0 && machine.FreeMemory < math.MaxInt64 {
		c.memory = size.Bytes(machine.FreeMemory / 4 * 3)
	}
	c.cores = max(1, min(int(machine.Cores), runtime.GOMAXPROCS(0)))
	return nil
}

func (c *config) mentions(text string) bool {
	return slices.ContainsFunc(c.words, func(w string) bool { return strings.Contains(w, text) })
}

func distinct(list []int) []int { return slices.Compact(slices.Sorted(slices.Values(list))) }
