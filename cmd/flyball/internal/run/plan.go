package run

import (
	"errors"
	"iter"
	"math"
	"os"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// A task is a job that has yet to run.
type task struct {
	*forms
	seq   int
	input []string
	block *block      // nil without --pipe
	done  []joblog.ID // its work, if an earlier run has said what that is
}

// A plan is the jobs of a run.
type plan struct {
	*config
	command []string
	shell   *template.Shell
	parsed  *forms // without the names of columns
	done    earlierRun
	total   int // if something needs it

	all   iter.Seq2[task, error]
	list  *inputs.List  // the source of all, or else
	whole []inputs.Part // the files of --pipepart
}

func newPlan(c *config, args []string) (_ *plan, err error) {
	command, sources := c.inputs.Split(args)
	if c.retryFailed {
		command = nil
		c.template.Quote = false
	}
	p := &plan{config: c, command: command}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if err := c.checkSheet(sources); err != nil {
		return nil, err
	}
	p.shell, err = template.FindShell()
	if err != nil {
		return nil, err
	}
	flags := c.template
	flags.NoAppend = flags.NoAppend || c.inputs.Header && !c.pipe // it may name a column
	p.parsed, err = p.parseForms(flags)
	if err != nil {
		return nil, err
	}
	p.done, err = c.readLog()
	switch {
	case err != nil:
	case c.retryFailed:
		err = p.openFailed()
	case c.pipe:
		err = p.openBlocks(sources)
	default:
		err = p.openList(sources)
	}
	if err != nil {
		return nil, err
	}
	return p, p.countAll()
}

func (p *plan) openList(sources []string) (err error) {
	p.list, err = p.inputs.Open(sources, os.Stdin)
	if err != nil {
		return err
	}
	p.all = p.fromInputs
	return p.list.Check(func(names []string) ([]int, error) { // before the job log is begun afresh
		_, columns, err := p.forColumns(names)
		return columns, err
	})
}

func (p *plan) close() {
	if p.list != nil {
		p.list.Close()
	}
	for _, part := range p.whole {
		_ = part.File.Close() // it was only read
	}
}

// forColumns returns the forms for a table with these names, and the columns
// that each row must have.
func (p *plan) forColumns(names []string) (f *forms, columns []int, err error) {
	f = new(*p.parsed)
	if p.inputs.Header {
		flags := p.template
		flags.Names = names
		f, err = p.parseForms(flags)
		if err != nil {
			return nil, nil, err
		}
	}
	if p.inputs.Header || p.inputs.CSV || p.inputs.Columns != nil {
		if err := f.script.CheckNames(names); err != nil {
			return nil, nil, err
		}
	}
	columns = f.script.Columns()
	if p.maxArgs <= 1 && (!p.fill || p.maxArgs >= 0) {
		return f, columns, nil
	}
	// A job has several rows, and the numbers run on through them.
	pastFirstRow := func(c int) bool { return c <= 0 || c > max(1, len(names)) }
	if (p.inputs.Header || p.fill) && len(columns) > 0 && !slices.ContainsFunc(columns, pastFirstRow) {
		return nil, nil, errors.New("-n, -N and -X give a job several inputs, and the command would drop all but the first: use {}")
	}
	return f, slices.DeleteFunc(columns, pastFirstRow), nil
}

func (p *plan) fromInputs(yield func(task, error) bool) {
	f := p.parsed
	rows := p.list.ReadFor(func(names []string) (columns []int, err error) {
		f, columns, err = p.forColumns(names)
		return columns, err
	})
	if p.shuffle {
		rows = inputs.Shuffle(rows)
	}
	all := inputs.Seq(func(yield func([]string, error) bool) {
		for row, err := range rows {
			if err == nil && f.width == 0 {
				f.width = len(row)
			}
			if !yield(row, err) {
				return
			}
		}
	})
	if b := p.batch(); b.Most > 1 {
		all = b.Join(all, func() *template.Template { return f.script })
	}
	for input, err := range all {
		if p.maxArgs == 0 {
			input = nil
		} else if err == nil && !p.inputs.AllowEmpty {
			err = f.script.CheckValues(input)
		}
		if !yield(task{input: input, forms: f}, err) || err != nil {
			return
		}
	}
}

func (c *config) batch() template.Batch {
	b := template.Batch{Most: c.maxArgs, Bytes: c.maxChars}
	if c.fill && c.maxArgs < 0 {
		b.Most = math.MaxInt
		if c.spread {
			b.Spread = c.slots()
		}
	}
	return b
}

// repeatable reports whether the jobs can be listed more than once.
func (p *plan) repeatable() bool {
	return p.parts || p.retryFailed || p.list != nil && p.list.Repeatable()
}

// countAll sets the total, if the run needs it before its first job.
func (p *plan) countAll() error {
	if p.halt.percent == 0 && !p.parsed.needsTotal() {
		return nil
	}
	if p.list != nil {
		if err := p.list.Keep(); err != nil {
			return err
		}
	}
	if !p.repeatable() {
		return errors.New("with --pipe the number of jobs is unknown, so --halt can't take a percentage, nor the command {##}: use --pipepart")
	}
	p.total = count(p.all)
	return nil
}

func count(tasks iter.Seq2[task, error]) (n int) {
	for _, err := range tasks {
		if err == nil {
			n++
		}
	}
	return n
}
