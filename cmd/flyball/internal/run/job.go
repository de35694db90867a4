package run

import (
	"cmp"
	"fmt"
	"os"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
)

// No new job starts while maxRetrying wait to be tried again. More would spend
// more of the input on an outage; fewer lets a few bad inputs hold up the rest.
const maxRetrying = 256

// A job is a task over all its attempts.
type job struct {
	*runner
	task
	out    *output.Job
	held   *output.Job // takes its output: out, unless that is for its row of a sheet
	kept   kept
	untidy []func() error // undo what prepare did

	command  string    // of the latest attempt
	exit     proc.Exit // likewise
	failures int
	waiting  bool // to be tried again
	ended    bool // for good
}

// run tries j until it has ended for good, first in slot, which may be nil.
func (j *job) run(slot *proc.Slot) {
	defer j.unprinted.Done()
	if slot != nil {
		j.check(slot.Run(j.admitting, proc.Task{Attempt: j.attempt, Requeued: j.requeue, Exhausted: j.exhausted}))
	}
	defer j.block.release()
	if j.ended {
		j.print()
		j.retrying.add(-j.turn())
		return
	}
	j.dropFile()
	if j.held != j.out {
		_ = j.held.Take(output.Stderr, j.out.Writer(output.Stderr)) // a loss has been reported
		j.held.Discard()
	}
	// It is left for --resume, whose output must go on from where this run's stops.
	if !j.racing() {
		j.out.Last()
	}
	j.out.End(0, nil)
}

func (j *job) attempt(slot *proc.Slot) proc.Outcome {
	if j.waiting {
		j.waiting = false
		j.retrying.add(-1)
	}
	a := shell.Attempt{
		Shell: j.shell, Template: j.script, Seq: j.seq, Timeout: j.Timeout, Say: j.say, Prepare: j.prepare, Through: j.through,
	}
	if j.block != nil && !j.asFile && !j.asFIFO {
		a.Stdin = j.block.feed
	}
	if !j.ungroup {
		a.Out = j.held
	}
	e, err := a.Run(j.running, slot)
	if err := j.tidy(); err != nil {
		j.say("job %d: %v", j.seq, err)
		e.Code = cmp.Or(e.Code, shell.ExitCannotRun)
	}
	j.exit, j.command = e, a.Command
	if j.ungroup && e.Status() != 0 && output.Unread(os.Stdout) {
		j.abort(output.ErrClosedPipe)
	}
	switch {
	case j.running.Err() != nil: // we may have ended it, so only what it says of that is wanted
		j.out.Abandon()
		return proc.Outcome{Untimed: true}
	case err != nil:
		return proc.Outcome{Err: err}
	case j.Refused(e):
		return proc.Outcome{Err: flyball.Overloaded(shell.ErrFailed)}
	}
	o := shell.Judge(e, j.out)
	o.Again = j.settle() // in the slot, so that nothing starts before --halt has had its say
	return o
}

func (j *job) requeue() {
	j.out.Discard()
	j.held.Discard()
	j.dropFile()
	j.waiting = true
	j.retrying.add(1)
}

// exhausted counts a series of refusals as one failure.
func (j *job) exhausted(refusals int) (again bool) {
	j.say("job %d was refused %d times: %s", j.seq, refusals, j.command)
	return j.settle()
}

// settle counts the latest attempt, and reports whether --retries allows another.
func (j *job) settle() (again bool) {
	status := j.exit.Status()
	if status != 0 {
		j.failures++
		if j.failures != j.Tries {
			return true
		}
	}
	j.ended = true
	watched := j.record(status)
	if watched {
		j.say("job %d %s: %s", j.seq, j.halt.verb(), j.command)
		j.out.Insist()
	}
	return false
}

// say adds a line of ours to the job's standard error.
func (j *job) say(format string, args ...any) {
	j.out.Note(fmt.Sprintf("flyball run: "+format+"\n", args...))
}

// print hands over the job's output, to be logged once it is written.
func (j *job) print() {
	r, e := j.runner, j.exit // not j, whose block is no longer needed
	received, err := j.closeFiles()
	entry := joblog.Entry{
		Seq: j.seq, Began: e.Began, Took: e.Took, Sent: j.block.sent(), Received: received,
		Code: e.Code, Signal: int(e.Signal), Command: j.command,
	}
	if e.TimedOut {
		entry.Code = -1
	}
	if err == nil && r.sheet != nil {
		err = r.sheet.write(j.out.Writer(output.Stdout), entry, j.input, j.held)
	}
	if err != nil {
		r.abort(fmt.Errorf("--results: %w", err))
		j.out.Discard()
	}
	if err != nil || r.log == nil {
		j.out.End(0, nil)
		return
	}
	entry.Work = j.work(j.task)
	j.out.End(len(entry.Command)+16*len(entry.Work), func() {
		if err := r.log.Write(entry); err != nil {
			r.abort(err)
		}
	})
}
