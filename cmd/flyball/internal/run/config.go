package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// config is what the options say.
type config struct {
	shell.Policy
	inputs   inputs.Flags
	template template.Flags
	shuffle  bool

	maxArgs, maxChars int  // maxArgs is negative if not given
	lines             int  // of -L
	plainLines        bool // -L repeats no word
	fill, spread      bool // a job takes all that fit, but for the last ones

	pipe, parts, roundRobin, asFile, asFIFO bool
	block                                   int64 // if negative, blocks for each slot
	border                                  inputs.Border
	bordered, removeBorders                 bool
	headerLines                             int

	workdir, slotVar, tmpdir string
	through                  []string // what starts a job's shell

	keepOrder, lineBuffer, ungroup, tag, files bool
	verbose, trace, bar, dryRun, compress      bool
	tagString, results                         string

	halt                              halt
	joblog                            string
	resume, resumeFailed, retryFailed bool

	plain, help bool
	answer      string // to print in place of a run
}

// parse reads $PARALLEL and then args, and returns what follows the options.
func parse(args []string) (c *config, operands []string, err error) {
	c, operands, err = parseAfter(nil, args)
	env := strings.TrimSpace(os.Getenv("PARALLEL"))
	if err != nil || c.plain || c.help || c.answer != "" || env == "" {
		return c, operands, err
	}
	if env[0] != '-' { // such as a script's own PARALLEL=4, which parallel would run as a program
		fmt.Fprintf(os.Stderr, "flyball run: $PARALLEL is ignored, as %.40q is not an option\n", env)
		return c, operands, nil
	}
	adapts := c.Pool.Fixed == 0 && (c.Pool.Max > 0 || c.Pool.MaxSlowdown > 0)
	defaults, err := splitWords(env)
	if err == nil {
		c, operands, err = parseAfter(defaults, args)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("$PARALLEL, which --plain leaves out: %w", err)
	}
	if adapts { // over a -j among the defaults
		c.Pool.Fixed = 0
	}
	return c, operands, nil
}

func parseAfter(defaults, args []string) (*config, []string, error) {
	c := &config{maxArgs: -1}
	table, _ := parser(c.options())
	wrapper, err := table.Parse(defaults)
	if err != nil {
		return nil, nil, err
	}
	operands, err := table.Parse(args)
	return c, append(wrapper, operands...), err
}

// settle works out what the options mean together.
func (c *config) settle() error {
	c.pipe = c.pipe || c.parts || c.asFile || c.asFIFO
	c.template.NoAppend = c.pipe && !c.asFile && !c.asFIFO
	c.template.AllowEmpty = c.inputs.AllowEmpty
	c.ungroup = c.ungroup && !c.files && c.results == ""
	c.lineBuffer = c.lineBuffer && c.results == ""
	if c.lines > 0 && !c.pipe {
		c.inputs.Continue = true
		c.template.Repeat = c.template.Repeat || !c.plainLines
		if c.maxArgs < 0 {
			c.maxArgs = c.lines
		}
	}
	if err := cmp.Or(c.check(), c.checkBlocks(), c.Check()); err != nil {
		return err
	}
	if c.roundRobin && c.parts {
		c.roundRobin, c.block = false, -1
	}
	if c.roundRobin = c.roundRobin && c.pipe; c.roundRobin { // its jobs last as long as the run, so there is nothing to adapt
		c.Pool.Fixed, c.Pool.Max, c.Pool.MaxSlowdown = c.slots(), 0, 0
	}
	return nil
}

// maxSlots bounds what -j0 means where work is shared out ahead. More makes smaller shares.
const maxSlots = 256

// slots returns how many jobs to plan for at once.
func (c *config) slots() int { return cmp.Or(c.Pool.Fixed, c.Pool.Max, runtime.NumCPU()) }

// inFolders reports whether --results names files for each job, rather than one table.
func (c *config) inFolders() bool { return c.results != "" && formatOf(c.results) == nil }

// check refuses options that contradict each other, or would do nothing.
func (c *config) check() error {
	switch {
	case c.joblog == "" && (c.resumeFailed || c.retryFailed || c.resume && (!c.inFolders() || c.pipe)):
		return errors.New("--resume, --resume-failed and --retry-failed need --joblog")
	case c.joblog == "" && c.resume && c.shuffle:
		return errors.New("--resume needs --joblog beside --shuf, which numbers the jobs differently each time")
	case c.compress && (c.files || c.inFolders()):
		return errors.New("--compress is not supported beside --files or a folder of --results. Pipe the command through gzip")
	case !c.pipe && c.headerLines > 0 && !c.inputs.Header:
		return errors.New("without --pipe, only --header : is supported")
	case c.retryFailed && c.pipe:
		return errors.New("--retry-failed can't give jobs their blocks again: use --resume-failed")
	}
	return nil
}

func (c *config) checkBlocks() error {
	in := c.inputs
	switch {
	case !c.pipe:
	case in.Null || in.Delimiter != "":
		return errors.New("--pipe takes neither -0 nor -d: say with --recend what ends a record")
	case in.Columns != nil && !in.CSV || c.fill || c.shuffle:
		return errors.New("--pipe takes none of -X, -m, --xargs and --shuf, nor --colsep without --csv")
	case c.bordered && (in.CSV || c.lines > 0):
		return errors.New("--recstart and --recend can't be given with --csv or -L, which say what a record is too")
	case c.parts && (c.maxArgs > 0 || c.removeBorders || in.SkipEmpty):
		return errors.New("--pipepart reads its file only where it cuts, so it takes none of -N, -r and --remove-rec-sep: use --pipe")
	case !c.parts && c.block < 0:
		return errors.New("a negative --block needs --pipepart, as the size of a stream is unknown")
	case c.roundRobin && !c.parts && (c.Tries != 1 || c.Overload != nil || c.resume || c.resumeFailed):
		return errors.New("--round-robin can't give a job its blocks again, so it takes none of --retries, --overload-exit and --resume")
	}
	return nil
}
