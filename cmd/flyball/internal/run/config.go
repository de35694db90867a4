package run

import (
	"cmp"
	"errors"

	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// config is what the flags say.
type config struct {
	shell.Policy
	inputs   inputs.Flags
	template template.Flags

	maxArgs int // negative if not given
	fill    bool
	pipe    bool
	block   size.Bytes

	keepOrder, lineBuffer, ungroup, tag, bar, dryRun bool

	halt halt

	joblog               string
	resume, resumeFailed bool
}

// aliases are parallel's other spellings of our flags.
var aliases = map[string]string{
	"argfile": "arg-file", "block-size": "block", "blocksize": "block", "col-sep": "colsep",
	"dr": "dry-run", "dryrun": "dry-run", "halt-on-error": "halt", "haltonerror": "halt", "jl": "joblog",
	"keeporder": "keep-order", "lb": "line-buffer", "line-buffered": "line-buffer", "linebuffer": "line-buffer",
	"linebuffered": "line-buffer", "maxargs": "max-args", "maxprocs": "max-procs",
	"maxreplaceargs": "max-replace-args", "no-notice": "will-cite", "norunifempty": "no-run-if-empty",
	"resumefailed": "resume-failed", "spreadstdin": "pipe", "willcite": "will-cite",
}

func (c *config) register(fs *pflag.FlagSet) {
	c.maxArgs, c.block = -1, 1<<20
	fs.SetInterspersed(false)
	fs.SortFlags = false
	fs.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})

	c.Register(fs)

	c.inputs.Register(fs)
	c.template.Register(fs)
	setMaxArgs := shell.Into(&c.maxArgs, shell.AtLeast(0))
	fs.FuncP("max-args", "n", "give a job up to `N` inputs; with --pipe, N lines", setMaxArgs)
	fs.FuncP("max-replace-args", "N", "as -n `N`, and repeat the word around {} for each", func(s string) error {
		c.template.Repeat = true
		return setMaxArgs(s)
	})
	fs.BoolVarP(&c.fill, "context-replace", "X", false, "give a job as many inputs as fit, and repeat the word around {}")
	fs.BoolVar(&c.pipe, "pipe", false, "cut standard input into blocks of lines, or of rows with --csv, and feed each to a job")
	fs.Var(&c.block, "block", "the `SIZE` of a block of --pipe")

	fs.BoolVarP(&c.keepOrder, "keep-order", "k", false, "print output in the order of the inputs")
	fs.BoolVar(&c.lineBuffer, "line-buffer", false, "print whole lines as they come")
	fs.BoolVarP(&c.ungroup, "ungroup", "u", false, "let jobs write straight to the output")
	fs.BoolFunc("group", "print each job's output when it ends (the default)", func(string) error {
		c.ungroup, c.lineBuffer = false, false
		return nil
	})
	fs.BoolVar(&c.tag, "tag", false, "put the input and a tab before each line")
	fs.BoolVar(&c.bar, "bar", false, "show progress even if standard error is not a terminal")
	fs.BoolVar(&c.dryRun, "dry-run", false, "print the commands, and run none")

	fs.Func("halt", "stop early, as `WHEN,WHY` says: now or soon, then fail=, success= or done=N or N%", shell.Into(&c.halt, parseHalt))
	fs.StringVar(&c.joblog, "joblog", "", "log ended jobs to `FILE`, and keep an earlier log as FILE~; +FILE appends")
	fs.BoolVar(&c.resume, "resume", false, "skip the jobs that are in the log")
	fs.BoolVar(&c.resumeFailed, "resume-failed", false, "skip the jobs that have succeeded in the log")

	fs.Bool("will-cite", false, "print no notice, as there is none")
	_ = fs.MarkHidden("will-cite") // it exists
}

// check refuses flags that contradict each other, or would do nothing.
func (c *config) check() error {
	in := c.inputs
	switch {
	case (c.resume || c.resumeFailed) && c.joblog == "":
		return errors.New("--resume and --resume-failed need --joblog")
	case c.block < 1:
		return errors.New("--block must be at least one byte")
	case c.pipe && (in.Null || in.Delimiter != "" || in.Columns != nil && !in.CSV || in.SkipEmpty || len(in.Files) > 0 || c.fill):
		return errors.New("--pipe cuts standard input at lines, and takes none of -0, -d, -r, -a and -X, nor --colsep without --csv")
	case c.pipe && c.halt.percent > 0:
		return errors.New("--halt can't take a percentage with --pipe, as the number of jobs is unknown")
	}
	c.template.Repeat = c.template.Repeat || c.fill
	c.template.NoAppend = c.pipe
	return c.Check()
}
