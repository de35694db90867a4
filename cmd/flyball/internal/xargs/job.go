package xargs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

const (
	exitOther      = 1
	exitFailed     = 123
	exitAborted    = 124
	exitKilled     = 125
	exitCannotRun  = 126
	exitNotFound   = 127
	exitClosedPipe = 141 // as for SIGPIPE
)

var errFailed = errors.New("the command failed")

// A job is one command line, on its way from a slot to its output.
type job struct {
	*runner
	slot *proc.Slot  // nil if it can't have one
	out  *output.Job // nil if it writes for itself

	ran       bool
	exitedBad bool  // with 1 to 254
	abortCode int   // if it aborts the run
	why       error // it aborts, if that needs saying
	noStart   error // why it could not start
}

// run runs args to its end.
func (j *job) run(args []string) {
	if j.trace && j.out != nil {
		stream := output.Stderr
		if j.merged {
			stream = output.Stdout
		}
		j.out.Write(stream, []byte(traceLine(args, progress.UTF8Locale())))
	}
	lesson := j.execute(args)
	if j.abortCode != 0 {
		j.drain() // first, so that nothing starts in the slot
	}
	if j.slot != nil {
		j.slot.Release(lesson)
	}
	j.end()
}

// execute returns what the law is to learn.
func (j *job) execute(args []string) error {
	e, err := j.attempt(args)
	for proc.Scarce(err) {
		j.slot.Release(flyball.Overloaded(err))
		admit := j.admit
		if j.out != nil { // it must run even if a later command aborts
			admit = j.interrupt
			j.out.Delayed()
		}
		if j.slot = j.acquire(admit); j.slot == nil {
			return nil
		}
		e, err = j.attempt(args)
	}
	switch items := args[len(j.command):]; {
	case err == nil:
		j.ran = true
		j.progress.Add(1)
		return j.judge(e)
	case errors.Is(err, syscall.E2BIG) && len(items) > 1:
		err = j.execute(slices.Concat(j.command, items[:len(items)/2]))
		if j.slot == nil || j.abortCode != 0 {
			j.cutShort.Store(true)
			return err
		}
		return j.execute(slices.Concat(j.command, items[len(items)/2:]))
	}
	j.abortCode, j.noStart = startCode(err), fmt.Errorf("%s: %w", args[0], cause(err))
	return err
}

// attempt runs one process. An error means that it did not start.
func (j *job) attempt(args []string) (proc.Exit, error) {
	c := proc.Command{Args: args, Stdin: j.stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if j.slotVar != "" {
		c.Env = []string{j.slotVar + "=" + strconv.Itoa(j.slot.Number-1)}
	}
	started, wait := func() {}, (*proc.Process).Wait
	if j.out != nil {
		capture, err := j.out.Capture()
		if err != nil {
			return proc.Exit{}, err
		}
		defer capture.Wait()
		c.Stdout, c.Stderr, started = capture.Stdout, capture.Stderr, capture.Start
		wait = func(p *proc.Process) proc.Exit { return p.WaitFor(capture) }
		if j.merged { // only one pipe keeps the order between the two
			c.Stderr = c.Stdout
		}
		j.alive.RLock()
		defer j.alive.RUnlock()
	}
	p, err := j.slot.Start(j.interrupt, c)
	started()
	if err != nil {
		return proc.Exit{}, err
	}
	return wait(p), nil
}

// judge notes how a process ended, and returns what the law is to learn from it.
func (j *job) judge(e proc.Exit) error {
	switch {
	case j.interrupt.Err() != nil:
		return j.interrupt.Err()
	case e.Signal != 0:
		j.abortCode = exitKilled
		if e.Signal != syscall.SIGPIPE && e.Signal != syscall.SIGINT { // as in a shell: the user meant these
			j.why = fmt.Errorf("%s was ended by signal %d (%v), so no more commands will start", j.command[0], e.Signal, e.Signal)
		}
	case e.Code == 255:
		j.abortCode, j.why = exitAborted, fmt.Errorf("%s exited with 255, so no more commands will start", j.command[0])
	case e.Code != 0:
		j.exitedBad = true
	case j.out != nil && j.out.Waited() > e.Took/2: // its time is the reader's
		return context.Canceled
	default:
		return nil
	}
	return errFailed
}

// end settles j: at once, or in its turn if output is kept in order.
func (j *job) end() {
	if j.out == nil {
		j.settle()
		return
	}
	if j.slot == nil || j.abortCode != 0 || j.interrupt.Err() != nil {
		j.out.Last()
	}
	if j.ran {
		j.unshown.Add(1)
	}
	j.out.End(0, func() {
		if j.ran {
			j.unshown.Add(-1)
		}
		j.settle()
	})
}

// settle lets j count towards the exit code.
func (j *job) settle() {
	if j.exitedBad {
		j.failed.Store(true)
	}
	if j.abortCode != 0 {
		j.abort(j.abortCode)
	}
	if j.noStart != nil {
		j.cutShort.Store(true)
		if j.interrupt.Err() == nil && j.firstUnusable() {
			j.warn("%v", j.noStart)
		}
	}
	if j.why != nil {
		j.warn("%v", j.why)
	}
}

func startCode(err error) int {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return exitNotFound
	case errors.Is(err, syscall.E2BIG):
		return exitOther
	}
	return exitCannotRun
}

// cause strips from err the names of the calls that failed.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
