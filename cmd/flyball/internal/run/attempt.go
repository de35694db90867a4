package run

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
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// The exit codes of a job that could not be started, as a shell gives them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// An Attempt is one run of a job's command, here or on a queue's worker.
type Attempt struct {
	Shell    *template.Shell
	Template *template.Template
	Seq      int
	Input    []string
	Timeout  time.Duration
	Out      *output.Job
	Say      func(format string, args ...any) // adds a line of ours to Out

	stdin         []byte
	pipe, ungroup bool
	alive         *level // may be nil
	command       string
}

// Run makes the attempt. An error means that the machine had no room for it.
func (a *Attempt) Run(ctx context.Context, slot *proc.Slot) (proc.Exit, error) {
	e, err := a.execute(ctx, slot)
	if e.TimedOut {
		a.Say("job %d timed out after %v: %s", a.Seq, a.Timeout, a.command)
	}
	if err == nil || proc.Scarce(err) {
		return e, err
	}
	if errors.Is(err, syscall.E2BIG) {
		err = fmt.Errorf("its command line of %d bytes is too long: the limit is about %d", len(a.command), min(argmax.MaxArg, argmax.Limit()))
	}
	a.Say("job %d: %v", a.Seq, err)
	e = proc.Exit{Code: exitCannotRun, Began: time.Now()}
	if errors.Is(err, fs.ErrNotExist) {
		e.Code = exitNotFound
	}
	return e, nil
}

func (a *Attempt) execute(ctx context.Context, slot *proc.Slot) (e proc.Exit, err error) {
	if a.command, err = a.Template.Line(template.Job{Input: a.Input, Seq: a.Seq, Slot: slot.Number}); err != nil {
		return e, err
	}
	c := proc.Command{
		Env:    []string{"PARALLEL_SEQ=" + strconv.Itoa(a.Seq), "PARALLEL_JOBSLOT=" + strconv.Itoa(slot.Number)},
		Stdout: os.Stdout, Stderr: os.Stderr, Timeout: a.Timeout,
	}
	if c.Args, err = a.Shell.Args(a.command); err != nil {
		return e, err
	}
	var feeder *os.File
	if a.pipe {
		if c.Stdin, feeder, err = os.Pipe(); err != nil {
			return e, err
		}
		defer feeder.Close()
		defer c.Stdin.Close()
	}
	started, wait := func() {}, (*proc.Process).Wait
	if !a.ungroup {
		capture, err := a.Out.Capture()
		if err != nil {
			return e, err
		}
		defer capture.Wait()
		c.Stdout, c.Stderr, started = capture.Stdout, capture.Stderr, capture.Start
		wait = func(p *proc.Process) proc.Exit { return p.WaitFor(capture) }
	}

	if a.alive != nil {
		a.alive.add(1)
		defer a.alive.add(-1)
	}
	process, err := a.start(ctx, slot, c)
	if started(); err != nil {
		return e, err
	}
	if a.pipe {
		_ = c.Stdin.Close() // so that the write ends if the job stops reading
		go func() {
			_, _ = feeder.Write(a.stdin) // a job need not read it all
			_ = feeder.Close()
		}()
	}
	return wait(process), nil
}

// start falls back on the shell if the program can't be started without it.
func (a *Attempt) start(ctx context.Context, slot *proc.Slot, c proc.Command) (*proc.Process, error) {
	process, err := slot.Start(ctx, c)
	if err == nil || proc.Scarce(err) || a.Shell.Path == "" || c.Args[0] == a.Shell.Path {
		return process, err
	}
	c.Args = a.Shell.Script(a.command)
	return slot.Start(ctx, c)
}
