package xargs

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/flyball-go/flyball/internal/argmax"
	"github.com/flyball-go/flyball/internal/exit"
	"github.com/flyball-go/flyball/internal/jobs"
	"github.com/flyball-go/flyball/internal/progress"
)

// A runner starts command lines, and keeps what decides the exit code.
type runner struct {
	*config
	jobs     *jobs.Pool
	progress *progress.Bar
	stdin    *os.File // the commands'

	interrupt context.Context // ends running commands
	admit     context.Context // ends first if a command aborts the run, and the others go on
	abort     context.CancelCauseFunc

	feeding sync.Mutex // held while a command line is launched
	running sync.WaitGroup

	failed   atomic.Bool // a command exited with 1 to 254
	cutShort atomic.Bool // a command line was never run
	unusable sync.Once   // reports that the command can't be started
}

func run(ctx context.Context, c *config) error {
	r := &runner{config: c}
	in := os.Stdin
	if c.file != "-" {
		f, err := os.Open(c.file)
		if err != nil {
			return err
		}
		defer f.Close()
		in, r.stdin = f, os.Stdin
	}
	var stop context.CancelFunc
	r.interrupt, stop = jobs.Interruptible(ctx)
	defer stop()
	r.admit, r.abort = context.WithCancelCause(r.interrupt)
	defer r.abort(nil)

	var err error
	if r.jobs, err = jobs.NewPool(c.pool); err != nil {
		return err
	}
	defer r.jobs.Close()
	if c.bar {
		r.startBar(in)
		defer r.progress.Stop()
	}

	// A read can't be cancelled, so an interrupt leaves feed behind.
	fed := make(chan bool, 1)
	go func() { fed <- r.feed(in) }()
	inputOK := false
	select {
	case inputOK = <-fed:
	case <-r.interrupt.Done():
	}
	r.feeding.Lock()
	defer r.feeding.Unlock()
	r.running.Wait()
	return r.outcome(inputOK)
}

// feed launches each command line in order, and reports whether the input was sound.
func (r *runner) feed(in io.Reader) bool {
	for args, err := range commandLines(r.config, in, argmax.Limit()) {
		if err != nil {
			r.warn("%v", err)
			return false
		}
		if !r.launch(args) {
			return true
		}
	}
	return true
}

// launch waits for a slot, and leaves the slow work of starting a process to a
// goroutine of the command's own, so that several can be starting at once.
func (r *runner) launch(args []string) bool {
	r.feeding.Lock()
	defer r.feeding.Unlock()
	slot := r.acquire()
	if slot == nil {
		return false
	}
	if r.trace && errors.Is(r.printTrace(args), syscall.EPIPE) {
		r.abort(&exit.Error{Code: exitClosedPipe})
		slot.Release(context.Canceled)
		return false
	}
	if r.pool.Fixed == 1 || r.pool.Max == 1 {
		r.job(slot, args) // so that even one that is tried again keeps its place
	} else {
		r.running.Go(func() { r.job(slot, args) })
	}
	return true
}

func (r *runner) printTrace(args []string) (err error) {
	line := traceLine(args, progress.UTF8Locale())
	r.progress.Around(func() { _, err = os.Stderr.WriteString(line) })
	return err
}

// acquire returns nil if no more commands may start.
func (r *runner) acquire() *jobs.Slot {
	slot, err := r.jobs.Acquire(r.admit)
	if err == nil {
		if err = r.admit.Err(); err == nil {
			return slot
		}
		slot.Release(err)
	} else if r.admit.Err() == nil {
		r.cannotStart(exitOther, err)
	}
	r.cutShort.Store(true)
	return nil
}

func (r *runner) outcome(inputOK bool) error {
	if i, ok := errors.AsType[*jobs.Interrupt](context.Cause(r.interrupt)); ok {
		return exit.Signalled(i.Signal)
	}
	aborted := context.Cause(r.admit)
	switch {
	// In GNU xargs, an earlier failure hides an abort that left something unrun.
	case r.failed.Load() && (aborted == nil || r.cutShort.Load()):
		return &exit.Error{Code: exitFailed}
	case aborted != nil:
		return aborted
	case !inputOK:
		return &exit.Error{Code: exitOther}
	}
	return nil
}
