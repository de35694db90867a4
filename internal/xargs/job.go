package xargs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/exit"
	"github.com/flyball-go/flyball/internal/jobs"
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

// job runs args to its end, and releases slot.
func (r *runner) job(slot *jobs.Slot, args []string) {
	p, err := r.start(slot, args)
	for ; jobs.Scarce(err); p, err = r.start(slot, args) {
		slot.Release(flyball.Overloaded(err))
		if slot = r.acquire(); slot == nil {
			return
		}
	}
	switch items := args[len(r.command):]; {
	case err == nil:
		slot.Release(r.judge(p.Wait())) // judged first, so that nothing starts after an abort
		r.progress.Add(1)
	case errors.Is(err, syscall.E2BIG) && len(items) > 1:
		r.job(slot, slices.Concat(r.command, items[:len(items)/2]))
		if slot = r.acquire(); slot != nil {
			r.job(slot, slices.Concat(r.command, items[len(items)/2:]))
		}
	default:
		r.cannotStart(startCode(err), fmt.Errorf("%s: %w", args[0], cause(err)))
		slot.Release(err)
	}
}

func (r *runner) start(slot *jobs.Slot, args []string) (*jobs.Process, error) {
	c := jobs.Command{Args: args, Stdin: r.stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if r.slotVar != "" {
		c.Env = []string{r.slotVar + "=" + strconv.Itoa(slot.Number-1)}
	}
	return slot.Start(r.interrupt, c)
}

// judge records how a command ended, and returns what the law is to learn from it.
func (r *runner) judge(e jobs.Exit) error {
	switch {
	case r.interrupt.Err() != nil:
		return r.interrupt.Err()
	case e.Signal != 0:
		r.abort(&exit.Error{Code: exitKilled})
		if e.Signal != syscall.SIGPIPE && e.Signal != syscall.SIGINT { // as in a shell: the user meant these
			r.warn("%s was ended by signal %d (%v), so no more commands will start", r.command[0], e.Signal, e.Signal)
		}
	case e.Code == 255:
		r.abort(&exit.Error{Code: exitAborted})
		r.warn("%s exited with 255, so no more commands will start", r.command[0])
	case e.Code != 0:
		r.failed.Store(true)
	default:
		return nil
	}
	return errFailed
}

func (r *runner) cannotStart(code int, err error) {
	r.cutShort.Store(true)
	r.abort(&exit.Error{Code: code})
	if r.interrupt.Err() == nil {
		r.unusable.Do(func() { r.warn("%v", err) })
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
