// Package shell joins command lines, processes and their output for the verbs that
// run jobs. Its subpackages hold the parts.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	Stdin    []byte // nil gives the null device
	Timeout  time.Duration
	Out      *output.Job                      // nil lets the job write for itself
	Say      func(format string, args ...any) // adds a line of ours to the job's output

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
	a.Command, err = a.Template.Line(template.Values{Input: a.Input, Seq: a.Seq, Slot: slot.Number})
	if err != nil {
		return e, err
	}
	args, err := a.Shell.Args(a.Command)
	if err != nil {
		return e, err
	}
	c := proc.Command{
		Args: args, Timeout: a.Timeout,
		Env: []string{"PARALLEL_SEQ=" + strconv.Itoa(a.Seq), "PARALLEL_JOBSLOT=" + strconv.Itoa(slot.Number)},
	}
	if a.Stdin != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return e, err
		}
		defer w.Close()
		defer r.Close()
		go func() {
			_, _ = w.Write(a.Stdin) // a job need not read it all
			_ = w.Close()
		}()
		c.Stdin = r
	}
	e, err = Execute(ctx, slot, c, a.Out)
	if err == nil || proc.Scarce(err) || a.Shell.Path == "" || args[0] == a.Shell.Path {
		return e, err
	}
	c.Args = a.Shell.Script(a.Command) // the shell may know what could not be started without it
	return Execute(ctx, slot, c, a.Out)
}
