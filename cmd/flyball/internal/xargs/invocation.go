package xargs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"syscall"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

const (
	exitOther   = 1
	exitFailed  = 123
	exitAborted = 124
	exitKilled  = 125
)

// An invocation is one command line, on its way from a slot to its output.
type invocation struct {
	*runner
	out  *output.Job // nil if it writes for itself
	left [][]string  // what has yet to run: the line, or its parts if the OS refused it whole

	ran       bool
	exitedBad bool  // with 1 to 254
	abortCode int   // if it aborts the run
	why       error // it aborts, if that needs saying
	noStart   error // why it could not start
}

// run runs the line to its end, first in slot.
func (v *invocation) run(slot *proc.Slot) {
	if v.trace && v.out != nil {
		stream := output.Stderr
		if v.printer.Merged {
			stream = output.Stdout
		}
		v.out.Write(stream, []byte(traceLine(v.left[0], progress.UTF8Locale())))
	}
	admit, task := v.admit, proc.Task{Attempt: v.attempt}
	if v.out != nil { // it must run even if a later command aborts
		admit, task.Requeued = v.interrupt, v.out.Delayed
	}
	v.check(admit, slot.Run(admit, task))
	v.end()
}

// attempt runs what is left, until it is done, aborts the run or meets a shortage.
func (v *invocation) attempt(slot *proc.Slot) (o proc.Outcome) {
	c := proc.Command{Stdin: v.stdin}
	if v.slotVar != "" {
		c.Env = []string{v.slotVar + "=" + strconv.Itoa(slot.Number-1)}
	}
	for len(v.left) > 0 && v.abortCode == 0 {
		c.Args = v.left[0]
		e, err := shell.Execute(v.interrupt, slot, c, v.out)
		o = proc.Outcome{Err: err}
		switch items := c.Args[len(v.command):]; {
		case err == nil:
			v.left, v.ran = v.left[1:], true
			v.progress.Add(1)
			v.note(e)
			o = shell.Judge(e, v.out)
		case proc.Scarce(err):
			return o
		case errors.Is(err, syscall.E2BIG) && len(items) > 1:
			half := len(items) / 2
			v.left = slices.Replace(v.left, 0, 1, slices.Concat(v.command, items[:half]), slices.Concat(v.command, items[half:]))
		default:
			v.abortCode, v.noStart = startCode(err), fmt.Errorf("%s: %w", c.Args[0], cause(err))
		}
	}
	if v.abortCode != 0 {
		v.drain() // now, so that nothing starts in the slot
	}
	o.Untimed = o.Untimed || v.interrupt.Err() != nil
	return o
}

// note keeps what the end of a process means for the run.
func (v *invocation) note(e proc.Exit) {
	switch {
	case v.interrupt.Err() != nil: // we may have ended it
	case e.Signal != 0:
		v.abortCode = exitKilled
		if e.Signal != syscall.SIGPIPE && e.Signal != syscall.SIGINT { // as in a shell: the user meant these
			v.why = fmt.Errorf("%s was ended by signal %d (%v), so no more commands will start", v.command[0], e.Signal, e.Signal)
		}
	case e.Code == 255:
		v.abortCode, v.why = exitAborted, fmt.Errorf("%s exited with 255, so no more commands will start", v.command[0])
	case e.Code != 0:
		v.exitedBad = true
	}
}

// end settles v: at once, or in its turn if output is kept in order.
func (v *invocation) end() {
	if len(v.left) > 0 {
		v.cutShort.Store(true)
	}
	if v.out == nil {
		v.settle()
		return
	}
	if v.interrupt.Err() != nil { // it may say what it cleaned up
		v.out.Insist()
	}
	if len(v.left) > 0 || v.abortCode != 0 || v.interrupt.Err() != nil {
		v.out.Last()
	}
	if v.ran {
		v.unshown.Add(1)
	}
	v.out.End(0, func() {
		if v.ran {
			v.unshown.Add(-1)
		}
		v.settle()
	})
}

// settle lets v count towards the exit code.
func (v *invocation) settle() {
	if v.exitedBad {
		v.failed.Store(true)
	}
	if v.abortCode != 0 {
		v.abort(v.abortCode)
	}
	if v.noStart != nil && v.interrupt.Err() == nil {
		v.sayUnusable(v.noStart)
	}
	if v.why != nil {
		v.warn("%v", v.why)
	}
}

func startCode(err error) int {
	if errors.Is(err, syscall.E2BIG) {
		return exitOther
	}
	return shell.StartCode(err)
}

// cause strips from err the names of the calls that failed.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
