// Package shell joins command lines, processes and their output for the verbs that
// run jobs. Its subpackages hold the parts.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// The exit codes of a job that could not be started, as a shell gives them.
const (
	ExitCannotRun = 126
	ExitNotFound  = 127
)

// An Attempt is one run of a job's command, by flyball run or a queue's worker.
type Attempt struct {
	Shell    *template.Shell
	Template *template.Template
	Seq      int
	Input    []string
	Stdin    Feed // nil gives the null device
	Timeout  time.Duration
	Out      *output.Job                      // nil lets the job write for itself
	Say      func(format string, args ...any) // adds a line of ours to the job's output

	// Prepare, if set, is called before the command line is made, and may add to what it and the process are made of.
	Prepare func(*template.Values, *proc.Command) error
	Through []string // if set, a program and its arguments, which start the shell

	Command string // set by Run
}

// Run makes the attempt. An error means that the machine had no room for it.
func (a *Attempt) Run(ctx context.Context, slot *proc.Slot) (proc.Exit, error) {
	e, err := a.execute(ctx, slot)
	if e.TimedOut {
		a.Say("job %d timed out after %v: %s", a.Seq, a.Timeout, a.Command)
	}
	if err == nil || proc.Scarce(err) {
		return e, err
	}
	if errors.Is(err, syscall.E2BIG) {
		err = fmt.Errorf("its command line of %d bytes is too long: the limit is about %d", len(a.Command), a.Shell.Room(a.Command))
	}
	a.Say("job %d: %v", a.Seq, err)
	return proc.Exit{Code: StartCode(err), Began: time.Now()}, nil
}

// StartCode returns the exit code of a job that err kept from starting.
func StartCode(err error) int {
	if errors.Is(err, fs.ErrNotExist) {
		return ExitNotFound
	}
	return ExitCannotRun
}

func (a *Attempt) execute(ctx context.Context, slot *proc.Slot) (e proc.Exit, err error) {
	values := template.Values{Input: a.Input, Seq: a.Seq, Slot: slot.Number}
	c := proc.Command{
		Timeout: a.Timeout,
		Env:     []string{"PARALLEL_SEQ=" + strconv.Itoa(a.Seq), "PARALLEL_JOBSLOT=" + strconv.Itoa(slot.Number)},
	}
	if a.Prepare != nil {
		if err := a.Prepare(&values, &c); err != nil {
			return e, err
		}
	}
	a.Command, err = a.Template.Line(values)
	if err != nil {
		return e, err
	}
	if a.Stdin == nil {
		return a.start(ctx, slot, c)
	}
	f, err := newFeeder(a.Stdin)
	if err != nil {
		return e, err
	}
	c.Stdin, c.Started = f.r, func() { f.start(ctx) }
	e, err = a.start(ctx, slot, c)
	return e, cmp.Or(err, f.stop())
}

func (a *Attempt) start(ctx context.Context, slot *proc.Slot, c proc.Command) (e proc.Exit, err error) {
	if a.Through == nil {
		c.Args, err = a.Shell.Args(a.Command)
		if err != nil {
			return e, err
		}
		e, err = Execute(ctx, slot, c, a.Out)
		if err == nil || proc.Scarce(err) || a.Shell.Path == "" || c.Args[0] == a.Shell.Path {
			return e, err
		}
	}
	c.Args = slices.Concat(a.Through, a.Shell.Script(a.Command)) // the shell may know what could not be started without it
	return Execute(ctx, slot, c, a.Out)
}
