package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/jobs"
	"github.com/flyball-go/flyball/internal/output"
	"github.com/flyball-go/flyball/internal/pull"
	"github.com/flyball-go/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/internal/run"
	"github.com/flyball-go/flyball/internal/template"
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
type failure struct { //nolint:errname // it reads as what it is
	result store.Result
}

func (f *failure) Error() string { return fmt.Sprint("exit code ", f.result.Code) }

// handle makes an attempt at a job, and stores the result if it is the last. The
// slot is kept until then, so that results can't pile up on a worker.
func (w *worker) handle(ctx context.Context, d pull.Delivery) error {
	running, stop := outlive(ctx, w.grace)
	defer stop()
	storing, stop := outlive(running, lastWords)
	defer stop()

	if d.Again {
		if ended, err := w.queue.Ended(ctx, d.Seq); ended || err != nil {
			d.Permit.Release(context.Canceled)
			return w.check(ctx, err)
		}
	}
	job, err := store.DecodeJob(d.Data())
	var t *template.Template
	if err == nil {
		t, err = w.templateFor(job.Names)
	}
	if err != nil {
		d.Permit.Release(context.Canceled)
		return w.setAside(ctx, d.Msg, err)
	}
	slot, err := w.pool.Adopt(ctx, d.Permit)
	if err != nil {
		return w.check(ctx, err)
	}
	end, lesson := w.member.Begin(), context.Canceled
	defer func() {
		if slot.Release(lesson); jobs.Scarce(lesson) { // that is no server's refusal
			lesson = context.Canceled
		}
		end(lesson)
	}()

	out, _ := w.printer.Add(running, "") // it has nothing to wait for
	defer out.Discard()
	a := run.Attempt{Shell: w.shell, Template: t, Seq: int(d.Seq), Input: job.Input, Timeout: w.Timeout, Out: out}
	a.Say = func(format string, args ...any) { out.Note(w.verb + ": " + fmt.Sprintf(format, args...) + "\n") }
	e, err := a.Run(running, slot)
	result := store.Result{Code: run.Status(e), Worker: w.name, Began: e.Began, Seconds: e.Took.Seconds()}
	switch {
	case running.Err() != nil: // we may have ended it
		return running.Err()
	case result.Code != 0 && ctx.Err() != nil && e.Signal != 0: // or a second signal did
		return ctx.Err()
	case err != nil:
		lesson = flyball.Overloaded(err)
		return lesson
	case w.Refused(e):
		if out.Held() <= int64(w.queue.Room()) {
			_ = w.collect(d.Seq, out, &result) // it is wanted only if the job is set aside
		}
		lesson = flyball.Overloaded(&failure{result})
		return lesson
	case result.Code != 0 && !d.Last:
		lesson = &failure{result}
		return lesson
	case result.Code != 0:
		lesson = &failure{result}
	default:
		lesson = nil
	}

	if err := w.collect(d.Seq, out, &result); err != nil {
		return w.check(ctx, fmt.Errorf("keeping the output of job %d: %w", d.Seq, err))
	}
	began := time.Now()
	if err = w.queue.End(storing, d.Seq, result); time.Since(began) > slowStore {
		lesson = context.Canceled
	}
	if err != nil {
		return w.check(ctx, fmt.Errorf("storing the result of job %d: %w", d.Seq, err))
	}
	return nil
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
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	result := store.Result{Code: exitError, Worker: w.name}
	if f, ok := errors.AsType[*failure](cause); ok {
		result = f.result
	}
	result.Problem = fmt.Sprintf("set aside: %.100v", cause)
	w.say("job %d is %s", meta.Sequence.Stream, result.Problem)
	return w.check(ctx, w.queue.End(ctx, meta.Sequence.Stream, result))
}

// collect moves out into r. If it does not fit it goes to files, and the job fails.
func (w *worker) collect(seq uint64, out *output.Job, r *store.Result) error {
	size, room := out.Held(), w.queue.Room()
	if size <= int64(room) {
		var stdout, stderr bytes.Buffer
		err := errors.Join(out.Take(output.Stdout, &stdout), out.Take(output.Stderr, &stderr))
		r.Stdout, r.Stderr = stdout.Bytes(), stderr.Bytes()
		return err
	}
	dir, err := os.MkdirTemp(w.keep, fmt.Sprintf("flyball-%s-%d-", w.queue.Name, seq))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	for stream, name := range map[output.Stream]string{output.Stdout: "stdout", output.Stderr: "stderr"} {
		f, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(out.Take(stream, f), f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	r.Problem = fmt.Sprintf("it exited with %d, but its output of %d bytes is past the %d that the server's payload limit leaves; its worker has kept it in %s",
		r.Code, size, room, dir)
	r.Code = exitError
	w.say("job %d: %s", seq, r.Problem)
	return nil
}

// parsed is the command, for the columns that the latest job named.
type parsed struct {
	names    []string
	template *template.Template
}

func (w *worker) templateFor(names []string) (*template.Template, error) {
	if p := w.parsed.Load(); p != nil && slices.Equal(p.names, names) {
		return p.template, nil
	}
	flags := w.template
	flags.Names = names
	t, err := flags.Parse(w.command, w.shell)
	if err == nil {
		w.parsed.Store(&parsed{names, t})
	}
	return t, err
}
