package run

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"

	"github.com/flyball-go/flyball/internal/inputs"
	"github.com/flyball-go/flyball/internal/template"
)

// A plan is the jobs of a run.
type plan struct {
	*config
	command []string
	shell   *template.Shell
	parsed  *template.Template // without the names of columns
	list    *inputs.List       // nil with --pipe
	done    earlierRun
	warning sync.Once
}

func newPlan(c *config, args []string) (p *plan, err error) {
	command, sources := inputs.Split(args)
	if c.pipe && (len(command) == 0 || len(sources) > 0) {
		return nil, errors.New("--pipe needs a command, and reads standard input rather than ::: or ::::") //nolint:staticcheck,revive // it ends in an argument
	}
	p = &plan{config: c, command: command}
	if p.shell, err = template.FindShell(); err != nil {
		return nil, err
	}
	flags := c.template
	flags.NoAppend = flags.NoAppend || c.inputs.Header // it may name a column
	if p.parsed, err = flags.Parse(command, p.shell); err != nil {
		return nil, err
	}
	if p.done, err = c.readLog(); err != nil {
		return nil, err
	}
	if !c.pipe {
		p.list, err = c.inputs.Open(sources, os.Stdin)
	}
	return p, err
}

func (p *plan) close() {
	if p.list != nil {
		p.list.Close()
	}
}

func (p *plan) fromBlocks(yield func(task, error) bool) {
	blocks := inputs.Blocks{Size: int(min(p.block, math.MaxInt)), Lines: max(0, p.maxArgs), Header: p.inputs.Header}
	for block, err := range blocks.Read(os.Stdin) {
		if !yield(task{stdin: block, template: p.parsed}, err) {
			return
		}
	}
}

func (p *plan) fromInputs(yield func(task, error) bool) {
	parsed := p.parsed
	var bad error
	all := p.list.Read(func(names []string) {
		flags := p.template
		flags.Names = names
		if named, err := flags.Parse(p.command, p.shell); err != nil {
			bad = err
		} else {
			parsed = named
			p.warning.Do(func() { warnOfStray(named, names) })
		}
	})
	current := func() *template.Template { return parsed }
	if p.maxArgs > 1 {
		all = template.Batch(all, current, p.maxArgs, 1)
	} else if p.fill && p.maxArgs < 0 {
		all = template.Batch(all, current, math.MaxInt, cmp.Or(p.Pool.Fixed, runtime.NumCPU()))
	}
	for input, err := range all {
		if p.maxArgs == 0 {
			input = nil
		}
		if err = cmp.Or(bad, err); !yield(task{input: input, template: parsed}, err) || err != nil {
			return
		}
	}
}

// warnOfStray only warns, as {print} may be meant for awk.
func warnOfStray(t *template.Template, names []string) {
	if stray := t.Stray(); stray != "" {
		fmt.Fprintf(os.Stderr, "flyball run: %s is left as it is, since the header's columns are %.40q\n", stray, names)
	}
}

// count returns how many jobs there are, by reading a repeatable list once more.
func (p *plan) count() (n int) {
	for _, err := range p.tasks() {
		if err == nil {
			n++
		}
	}
	return n
}
