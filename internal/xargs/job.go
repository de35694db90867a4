package xargs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/exit"
	"github.com/flyball-go/flyball/internal/jobs"
)

const (
	exitOther     = 1
	exitFailed    = 123
	exitAborted   = 124
	exitKilled    = 125
	exitCannotRun = 126
	exitNotFound  = 127
)

const (
	// The bounds of the pause before a command that found processes or descriptors
	// scarce is tried again. Shorter spins, and longer leaves room unused.
	firstPause, longestPause = time.Millisecond, 50 * time.Millisecond
	// How long scarcity may last while none of our commands is there to end it.
	patience = 10 * time.Second
)

var errFailed = errors.New("the command failed")

// job runs args to its end, and releases slot.
func (r *runner) job(slot *jobs.Slot, args []string) {
	p, err := r.start(slot, args)
	if jobs.Scarce(err) {
		if slot, p, err = r.retry(slot, args, err); slot == nil {
			return
		}
	}
	switch items := args[len(r.command):]; {
	case err == nil:
		r.alive.Add(1)
		ended := p.Wait()
		r.alive.Add(-1)
		slot.Release(r.judge(ended)) // judged first, so that nothing starts after an abort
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

// retry starts args once there are processes and descriptors to spare. It returns
// a nil slot if the run ends first.
func (r *runner) retry(slot *jobs.Slot, args []string, err error) (*jobs.Slot, *jobs.Process, error) {
	slot.Release(flyball.Overloaded(err))
	r.retrying.Lock()
	defer r.retrying.Unlock()
	hopeful := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if slot = r.acquire(); slot == nil {
			return nil, nil, err
		}
		if r.alive.Load() > 0 {
			hopeful = time.Now()
		}
		p, err := r.start(slot, args)
		if !jobs.Scarce(err) || time.Since(hopeful) > patience {
			return slot, p, err
		}
		slot.Release(flyball.Overloaded(err))
		time.Sleep(pause)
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
		if e.Signal != syscall.SIGPIPE { // the reader has all that it wants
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
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return exitNotFound
	case errors.Is(err, syscall.E2BIG), jobs.Scarce(err):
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
