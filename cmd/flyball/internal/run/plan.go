package run

import (
	"cmp"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// A task is a job that has yet to run.
type task struct {
	seq      int
	input    []string
	stdin    []byte // a block of --pipe
	template *template.Template
}

func (t task) line(slot int) (string, error) {
	return t.template.Line(template.Values{Input: t.input, Seq: t.seq, Slot: slot})
}

// A plan is the jobs of a run.
type plan struct {
	*config
	command []string
	shell   *template.Shell
	parsed  *template.Template // without the names of columns
	list    *inputs.List       // nil with --pipe
	done    earlierRun
}

func newPlan(c *config, args []string) (p *plan, err error) {
	command, sources := inputs.Split(args)
	if c.pipe && (len(command) == 0 || len(sources) > 0) {
		return nil, errors.New("--pipe needs a command, and reads standard input rather than ::: or ::::") //nolint:staticcheck,revive // it ends in an argument
	}
	p = &plan{config: c, command: command}
	p.shell, err = template.FindShell()
	if err != nil {
		return nil, err
	}
	flags := c.template
	flags.NoAppend = flags.NoAppend || c.inputs.Header // it may name a column
	p.parsed, err = flags.Parse(command, p.shell)
	if err != nil {
		return nil, err
	}
	p.done, err = c.readLog()
	if err != nil {
		return nil, err
	}
	if c.pipe {
		return p, nil
	}
	p.list, err = c.inputs.Open(sources, os.Stdin)
	if err != nil {
		return nil, err
	}
	err = p.list.Check(func(names []string) ([]int, error) { // before the job log is begun afresh
		_, columns, err := p.forColumns(names)
		return columns, err
	})
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *plan) close() {
	if p.list != nil {
		p.list.Close()
	}
}

func (p *plan) fromBlocks(yield func(task, error) bool) {
	blocks := inputs.Blocks{Size: int(min(p.block, math.MaxInt)), Lines: max(0, p.maxArgs), Header: p.inputs.Header, CSV: p.inputs.CSV}
	for block, err := range blocks.Read(os.Stdin) {
		if !yield(task{stdin: block, template: p.parsed}, err) {
			return
		}
	}
}

// forColumns returns the template for a table with these names, and the columns
// that each row must have.
func (p *plan) forColumns(names []string) (t *template.Template, columns []int, err error) {
	t = p.parsed
	if p.inputs.Header {
		flags := p.template
		flags.Names = names
		t, err = flags.Parse(p.command, p.shell)
		if err != nil {
			return nil, nil, err
		}
	}
	if p.inputs.Header || p.inputs.CSV || p.inputs.Columns != nil {
		if err := t.CheckNames(names); err != nil {
			return nil, nil, err
		}
	}
	columns = t.Columns()
	if p.maxArgs <= 1 && (!p.fill || p.maxArgs >= 0) {
		return t, columns, nil
	}
	// A job has several rows, and the numbers run on through them.
	pastFirstRow := func(c int) bool { return c <= 0 || c > max(1, len(names)) }
	if (p.inputs.Header || p.fill) && len(columns) > 0 && !slices.ContainsFunc(columns, pastFirstRow) {
		return nil, nil, errors.New("-n, -N and -X give a job several inputs, and the command would drop all but the first: use {}")
	}
	return t, slices.DeleteFunc(columns, pastFirstRow), nil
}

func (p *plan) fromInputs(yield func(task, error) bool) {
	parsed := p.parsed
	all := p.list.ReadFor(func(names []string) (columns []int, err error) {
		parsed, columns, err = p.forColumns(names)
		return columns, err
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
		} else if err == nil && !p.inputs.AllowEmpty {
			err = parsed.CheckValues(input)
		}
		if !yield(task{input: input, template: parsed}, err) || err != nil {
			return
		}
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
