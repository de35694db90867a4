package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// A refused job is retried as the library retries an item. maxRefusals outlast
	// an outage of three to six seconds; more keep a job that is always refused longer.
	maxRefusals = 10

	// No new job starts while maxRetrying wait to be tried again. More would spend
	// more of the input on an outage; fewer lets a few bad inputs hold up the rest.
	maxRetrying = 256
)

var errFailed = errors.New("the job failed")

// A job is a task over all its attempts.
type job struct {
	*runner
	task
	out *output.Job

	command            string // of the latest attempt
	failures, refusals int
}

// run tries j until it has ended for good, first in slot, which may be nil.
func (j *job) run(slot *proc.Slot) {
	defer j.unprinted.Done()
	for slot != nil {
		e, backoff, again := j.try(slot)
		if !again {
			j.retrying.add(-j.turn())
			j.print(e)
			return
		}
		j.out.Discard()
		j.retrying.add(1)
		select {
		case <-time.After(backoff):
		case <-j.admitting.Done():
		}
		slot = j.acquire()
		j.retrying.add(-1)
	}
	// It is left for --resume, whose output must go on from where this run's stops.
	if !j.racing() {
		j.out.Last()
	}
	j.out.End(0, nil)
}

// attempt runs j once. An error means that the machine had no room for it.
func (j *job) attempt(slot *proc.Slot) (proc.Exit, error) {
	a := Attempt{
		Shell: j.shell, Template: j.template, Seq: j.seq, Input: j.input, Timeout: j.Timeout,
		Out: j.out, Say: j.say, stdin: j.stdin, pipe: j.pipe, ungroup: j.ungroup, alive: &j.alive,
	}
	e, err := a.Run(j.running, slot)
	j.command = a.command
	return e, err
}

// try makes an attempt and releases slot. It reports whether another is needed.
func (j *job) try(slot *proc.Slot) (e proc.Exit, backoff time.Duration, again bool) {
	var met int // how many ran beside it
	if j.Overload != nil {
		met = j.jobs.Limiter().Stats().InFlight
	}
	e, err := j.attempt(slot)
	if j.ungroup && Status(e) != 0 && output.Unread(os.Stdout) {
		j.abort(output.ErrClosedPipe)
	}
	switch {
	case j.running.Err() != nil: // we may have ended it
		slot.Release(context.Canceled)
		return e, 0, true
	case err != nil:
		slot.Release(flyball.Overloaded(err))
		return e, 0, true
	case j.Refused(e):
		slot.Release(flyball.Overloaded(errFailed))
		j.refusals++
		report := gate.Report{Probing: met > j.jobs.Limiter().Stats().Limit}
		if backoff, again = report.Retry(j.refusals, maxRefusals); again {
			return e, backoff, true
		}
		j.say("job %d was refused %d times: %s", j.seq, j.refusals, j.command)
		j.refusals = 0
	}
	// The slot is kept until --halt has had its say.
	defer slot.Release(j.lesson(e))
	if Status(e) != 0 {
		if j.failures++; j.failures != j.Tries {
			return e, 0, true
		}
	}
	if j.record(Status(e)) {
		j.say("job %d %s: %s", j.seq, j.halt.verb(), j.command)
		j.out.Insist()
	}
	return e, 0, false
}

// lesson returns what the law should learn from an attempt.
func (j *job) lesson(e proc.Exit) error {
	switch {
	case j.out.Waited() > e.Took/2: // its time is the consumer's
		return context.Canceled
	case Status(e) != 0:
		return errFailed
	}
	return nil
}

// Status returns e as a shell would give it, or 255 for a timeout.
func Status(e proc.Exit) int {
	switch {
	case e.TimedOut:
		return exitError
	case e.Signal != 0:
		return 128 + int(e.Signal)
	}
	return e.Code
}

// say adds a line of ours to the job's standard error.
func (j *job) say(format string, args ...any) {
	j.out.Note(fmt.Sprintf("flyball run: "+format+"\n", args...))
}

// print hands over the job's output, to be logged once it is written.
func (j *job) print(e proc.Exit) {
	r := j.runner // not j, whose block is no longer needed
	if r.log == nil {
		j.out.End(0, nil)
		return
	}
	entry := joblog.Entry{
		Seq: j.seq, Began: e.Began, Took: e.Took, Sent: int64(len(j.stdin)), Received: j.out.Size(),
		Code: e.Code, Signal: int(e.Signal), Command: j.command, Work: j.work(j.task),
	}
	if e.TimedOut {
		entry.Code = -1
	}
	j.out.End(len(entry.Command)+16*len(entry.Work), func() {
		if err := r.log.Write(entry); err != nil {
			r.abort(err)
		}
	})
}
