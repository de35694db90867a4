package xargs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

// A runner starts command lines, and keeps what decides the exit code.
type runner struct {
	*config
	jobs     *proc.Pool
	progress *progress.Bar
	printer  *output.Printer // nil if commands write for themselves
	program  argmax.Program
	stdin    *os.File // the commands'

	interrupt context.Context // ends running commands
	kill      context.CancelCauseFunc
	admit     context.Context // ends first if a command aborts the run, and the others go on
	drain     context.CancelFunc

	feeding sync.Mutex     // held while a command line is launched
	running sync.WaitGroup // commands, until their output is printed

	aborted  atomic.Int32 // the exit code of the first command to abort the run
	unshown  atomic.Int64 // commands that have run, and whose output is not printed
	failed   atomic.Bool  // a command exited with 1 to 254
	cutShort atomic.Bool  // a command line was never run
	unusable atomic.Bool  // it has been said that the command can't be started
}

func run(ctx context.Context, c *config) error {
	r := &runner{config: c, program: argmax.Find(c.command[0])}
	in := os.Stdin
	if c.file != "-" {
		f, err := os.Open(c.file)
		if err != nil {
			return err
		}
		defer f.Close()
		in, r.stdin = f, os.Stdin
	}
	ctx, stop := proc.Interruptible(ctx)
	defer stop()
	r.interrupt, r.kill = context.WithCancelCause(ctx)
	defer r.kill(nil)
	r.admit, r.drain = context.WithCancel(r.interrupt)
	defer r.drain()

	if c.pool.Fixed == 0 && !r.mayOverlap() {
		c.pool.Fixed = 1
	}
	var err error
	r.jobs, err = proc.NewPool(c.pool)
	if err != nil {
		return err
	}
	defer r.jobs.Close()
	if c.bar {
		r.startBar(in)
		defer r.progress.Stop()
	}
	if c.pool.Fixed == 0 {
		r.startPrinter()
		defer r.printer.Close()
	}

	// A read can't be cancelled, so an interrupt leaves feed behind.
	fed := make(chan error, 1)
	go func() { fed <- r.feed(in) }()
	var badInput error
	select {
	case badInput = <-fed:
	case <-r.interrupt.Done():
	}
	r.feeding.Lock()
	defer r.feeding.Unlock()
	r.wait()
	if badInput != nil {
		r.warn("%v", badInput)
	}
	return r.outcome(badInput == nil)
}

// feed launches each command line in order. An error is the input's.
func (r *runner) feed(in io.Reader) error {
	for args, err := range commandLines(r.config, in, r.program.Limit()) {
		if err != nil {
			return err
		}
		if err := r.program.Check(args); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if !r.launch(args) {
			break
		}
	}
	return nil
}

// launch waits for a slot, and leaves the slow work of starting a process to a
// goroutine of the command's own, so that several can be starting at once.
func (r *runner) launch(args []string) bool {
	r.feeding.Lock()
	defer r.feeding.Unlock()
	v := &invocation{runner: r, left: [][]string{args}}
	if r.printer != nil {
		out, ok := r.printer.Add(r.admit, "")
		if !ok {
			r.cutShort.Store(true)
			return false
		}
		v.out = out
	}
	slot, err := r.jobs.Acquire(r.admit)
	if err != nil {
		r.check(r.admit, err)
		v.end()
		return false
	}
	if r.trace && v.out == nil {
		if err := r.printTrace(args); errors.Is(err, syscall.EPIPE) {
			r.abort(exit.ClosedPipe)
			slot.End(proc.Outcome{Untimed: true})
			return false
		}
	}
	if r.pool.Fixed == 1 {
		v.run(slot) // so that even one that is tried again keeps its place
	} else {
		r.running.Go(func() { v.run(slot) })
	}
	return true
}

func (r *runner) printTrace(args []string) (err error) {
	line := traceLine(args, progress.UTF8Locale())
	r.progress.Around(func() { _, err = os.Stderr.WriteString(line) })
	return err
}

// check aborts the run if err says that no command can have a slot, though ctx has not ended.
func (r *runner) check(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.abort(exitOther)
		r.sayUnusable(err)
	}
}

// sayUnusable says why commands can't start, once.
func (r *runner) sayUnusable(err error) {
	said := r.unusable.Swap(true)
	if !said {
		r.warn("%v", err)
	}
}

// abort lets no more commands start. The first code is kept.
func (r *runner) abort(code int) {
	r.aborted.CompareAndSwap(0, int32(code))
	r.drain()
}

func (r *runner) outcome(inputOK bool) error {
	if err := proc.Signalled(r.interrupt); err != nil {
		return err
	}
	cause, aborted := context.Cause(r.interrupt), int(r.aborted.Load())
	switch {
	case errors.Is(cause, output.ErrClosedPipe) && r.trace && output.Unread(os.Stderr):
		return &exit.Error{Code: exit.ClosedPipe}
	case errors.Is(cause, output.ErrClosedPipe): // it would have killed a command that wrote for itself
		return &exit.Error{Code: exitKilled}
	case cause != nil:
		return &exit.Error{Code: exitOther, Err: cause}
	// In GNU xargs, an earlier failure hides an abort that left something unrun.
	case r.failed.Load() && (aborted == 0 || r.cutShort.Load() || r.unshown.Load() > 0):
		return &exit.Error{Code: exitFailed}
	case aborted != 0:
		return &exit.Error{Code: aborted}
	case !inputOK:
		return &exit.Error{Code: exitOther}
	}
	return nil
}
