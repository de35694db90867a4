package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
	"github.com/flyball-go/flyball/flynats"
)

const (
	// lastWords is how long a worker on its way out tries to store a finished job's
	// result. Longer saves running it again, and makes Ctrl-C slower in an outage.
	lastWords = 2 * time.Second

	// slowStore is the time to store a result above which it is put down to an
	// outage, and the job's time is kept from the law.
	slowStore = time.Second
)

// A failure is an attempt that did not succeed. It has the result in case there is no other.
type failure struct {
	result store.Result
}

func (f *failure) Error() string { return fmt.Sprint("exit code ", f.result.Code) }

// handle runs the job that msg stands for, unless it has ended already.
func (w *worker) handle(ctx context.Context, msg jetstream.Msg) error {
	w.begin()
	id, err := w.queue.Identify(msg)
	if err != nil {
		return err
	}
	if err := w.runJob(ctx, id, msg); err != nil {
		return err
	}
	if w.queue.Repeats(msg) {
		w.tidy(ctx, id)
	}
	return nil
}

// tidy drops any output that dead workers left of a job that has ended.
func (w *worker) tidy(ctx context.Context, id store.ID) {
	ctx, stop := outlive(ctx, lastWords) // it may be the job that drains the queue
	defer stop()
	if err := w.queue.DropUnusedParts(ctx, id); err != nil {
		w.warn(fmt.Errorf("dropping unused output of job %d: %w", id.Number, err))
	}
}

// runJob makes one attempt, and returns nil if the job has ended. It shares its slots
// with run and xargs but not their loop, [proc.Slot.Run]: a job that is to be tried again
// goes back to the server, which keeps its count past this worker's death and may give it
// to another.
func (w *worker) runJob(ctx context.Context, id store.ID, msg jetstream.Msg) error {
	attempt, _ := flynats.AttemptFrom(ctx)
	data, due, err := w.queue.Due(ctx, id, msg)
	if !due {
		attempt.Permit.Discard()
		return w.check(ctx, err)
	}
	job, err := store.DecodeJob(data)
	a := shell.Attempt{Shell: w.shell, Seq: int(id.Number), Input: job.Input, Timeout: w.Timeout}
	if err == nil {
		a.Template, err = w.templateFor(job.Names)
	}
	if err == nil && job.Table {
		err = checkRow(job, a.Template)
	}
	if err != nil {
		attempt.Permit.Discard()
		if errors.Is(err, errInputRuns) { // the command is at fault, and not the job
			return w.check(ctx, err)
		}
		return w.setAside(ctx, msg, err)
	}
	a.Out, _ = w.printer.Add(ctx, "") // which has nothing to wait for
	defer a.Out.Discard()
	a.Say = func(format string, args ...any) { a.Out.Note(w.verb + ": " + fmt.Sprintf(format, args...) + "\n") }

	slot, err := w.pool.Adopt(ctx, attempt.Permit)
	if err != nil {
		return w.check(ctx, err)
	}
	// The law counts this wait as the job's, so it holds no more jobs than the rate has use for.
	if w.pacer != nil {
		if err := w.pacer.Wait(ctx); err != nil {
			slot.End(proc.Outcome{Untimed: true})
			return w.check(ctx, fmt.Errorf("waiting for a turn under --rate: %w", err))
		}
	}
	w.running.Add(1)
	defer w.running.Add(-1)
	o, err := w.try(ctx, slot, &a, id, attempt.Last)
	slot.End(o)
	return err
}

// try makes an attempt, and stores its result if it is the last. That is done in
// the slot, so that results can't pile up on a worker. It returns an error if the job has not ended.
func (w *worker) try(ctx context.Context, slot *proc.Slot, a *shell.Attempt, id store.ID, last bool) (o proc.Outcome, err error) {
	running, stop := outlive(ctx, w.grace)
	defer stop()
	var e proc.Exit
	misfire := w.trial.watch(func() proc.Exit {
		e, err = a.Run(running, slot)
		return e
	})
	f := &failure{store.Result{Code: e.Status(), Worker: w.name, Began: e.Began, Seconds: e.Took.Seconds()}}
	if f.result.Code != 0 {
		o.Err = f
	}
	switch {
	case running.Err() != nil, ctx.Err() != nil && o.Err != nil: // we may have ended it, or a second signal
		return proc.Outcome{Untimed: true}, ctx.Err()
	case err != nil:
		return proc.Outcome{Err: err}, flyball.Overloaded(err)
	case w.Refused(e):
		if a.Out.Held() <= min(int64(w.queue.PartSize()), int64(w.maxOutput)) {
			_ = w.collect(ctx, id, a.Out, &f.result) // it is wanted only if the job is set aside
		}
		return proc.Outcome{Err: flyball.Overloaded(f)}, flyball.Overloaded(f)
	case misfire && !w.trial.blames(id):
		w.judgeMisfire(ctx, id, e, a.Out)
		return proc.Outcome{Untimed: true}, flynats.ErrGiveBack
	case o.Err != nil && !last:
		return o, f
	}

	storing, stop := outlive(running, lastWords)
	defer stop()
	began := time.Now()
	if err := w.collect(storing, id, a.Out, &f.result); err != nil {
		return o, w.check(ctx, fmt.Errorf("keeping the output of job %d: %w", id.Number, err))
	}
	if err := w.queue.End(storing, id, f.result); err != nil {
		return o, w.check(ctx, fmt.Errorf("storing the result of job %d: %w", id.Number, err))
	}
	o.Untimed = time.Since(began) > slowStore
	return o, nil
}

// check ends the worker on an error that is not the job's, such as a full disk.
// The job goes back with its attempts, where going on would fail every other too.
func (w *worker) check(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		w.quit(err)
	}
	return err
}

// outlive returns a context that ends d after ctx, with the same cause.
func outlive(ctx context.Context, d time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, func() { time.AfterFunc(d, func() { cancel(context.Cause(ctx)) }) })
	return later, func() {
		detach()
		cancel(nil)
	}
}

// setAside ends a job that has no result of its own.
func (w *worker) setAside(ctx context.Context, msg jetstream.Msg, cause error) error {
	id, err := w.queue.Identify(msg)
	if err != nil {
		return err
	}
	result := store.Result{Code: exit.Trouble, Worker: w.name}
	if f, ok := errors.AsType[*failure](cause); ok {
		result = f.result
	}
	result.Problem = fmt.Sprintf("set aside: %.200v", cause)
	w.say("job %d is %s", id.Number, result.Problem)
	if err := w.queue.End(ctx, id, result); err != nil {
		return w.check(ctx, err)
	}
	w.tidy(ctx, id)
	return nil
}
