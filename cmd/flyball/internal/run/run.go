package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/progress"
)

// A runner is one run.
type runner struct {
	*plan
	pool    *proc.Pool
	printer *output.Printer
	bar     *progress.Bar
	log     *joblog.Log // may be nil
	sheet   *sheet      // likewise

	interrupt context.Context // ends on a signal
	running   context.Context // and when jobs must be ended
	admitting context.Context // and when no more may start
	kill      context.CancelFunc
	drain     context.CancelFunc

	unprinted sync.WaitGroup
	retrying  level // jobs that wait to be tried again

	mu     sync.Mutex
	tally  tally
	halted *exit.Error
	err    error // the first that was not a job's
}

func run(ctx context.Context, c *config, args []string) (err error) {
	if err := useTmpdir(c.tmpdir); err != nil {
		return err
	}
	p, err := newPlan(c, args)
	if err != nil {
		return err
	}
	defer p.close()
	if _, sources := c.inputs.Split(args); len(sources)+len(c.inputs.Files) == 0 && !c.retryFailed && term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(os.Stderr, "flyball run: reading inputs from the terminal, until Ctrl-D. Did you mean to give :::, :::: or a pipe?")
	}
	if c.dryRun {
		return dryRun(ctx, p)
	}
	c.warnOfMemfree()

	r := &runner{plan: p, retrying: newLevel()}
	if c.halt.percent > 0 {
		r.tally.total = count(p.tasks())
	}
	if c.joblog != "" {
		r.log, err = joblog.Open(c.logFile())
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(r.log.Close(), err) }()
	}
	stdout := os.Stdout
	if c.results != "" && !c.inFolders() {
		r.sheet, err = openSheet(c.results, c.continues(), r.abort)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(r.sheet.close(), err) }()
		stdout = r.sheet.file
	}
	r.pool, err = proc.NewPool(c.Pool)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.pool.Close()) }()
	r.bar = progress.Start(progress.Config{Out: os.Stderr, Force: c.bar, Stats: r.pool.Limiter().Stats})
	r.printer = output.New(output.Config{
		Stdout: stdout, Stderr: os.Stderr, Ordered: c.keepOrder && !c.ungroup, Lines: c.lineBuffer,
		Around: r.bar.Around, Failed: r.abort,
	})
	defer r.printer.Close()

	var stop context.CancelFunc
	r.interrupt, stop = proc.Interruptible(ctx)
	defer stop()
	r.running, r.kill = context.WithCancel(r.interrupt)
	defer r.kill()
	r.admitting, r.drain = context.WithCancel(r.running)
	r.fail(r.dispatch())
	shell.Finish(r.interrupt, r.pool, r.printer, func() {
		r.unprinted.Wait()
		r.bar.Stop()
	})
	return r.outcome()
}

// warnOfMemfree explains what would look like a hang, and may be a slip of the unit.
func (c *config) warnOfMemfree() {
	if c.Pool.MinFree == 0 {
		return
	}
	if free := flyball.ReadMachine().FreeMemory; free < c.Pool.MinFree {
		fmt.Fprintf(os.Stderr, "flyball run: --memfree: waiting until %d MiB are available; %d MiB are now\n", c.Pool.MinFree>>20, free>>20)
	}
}

func (c *config) logFile() (path string, keep bool) {
	path, keep = strings.CutPrefix(c.joblog, "+")
	return path, keep || c.continues()
}

// continues reports whether the run goes on from an earlier one.
func (c *config) continues() bool { return c.resume || c.resumeFailed || c.retryFailed }

// useTmpdir makes dir the place for temporary files, ours and the jobs', unless it is empty.
func useTmpdir(dir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--tmpdir: %s is not a folder", dir)
	}
	if runtime.GOOS == "windows" {
		return os.Setenv("TMP", dir)
	}
	return os.Setenv("TMPDIR", dir)
}

// dispatch gives each task a slot and a goroutine, in order. Everything that it
// waits for comes before the slot, so that none of it counts as a job's time.
func (r *runner) dispatch() error {
	if r.bar != nil && r.repeatable() && !r.shuffle {
		go func() { r.bar.SetTotal(count(r.tasks())) }()
	}
	ctx := r.admitting
	f := newFeed(ctx, r.tasks(), r.bar.SetTotal)
	for r.retrying.waitBelow(ctx, maxRetrying) {
		t, ok, err := f.next(ctx)
		if !ok {
			return err
		}
		j := &job{runner: r, task: t}
		if r.sheet != nil {
			if err := r.sheet.begin(t); err != nil {
				return err
			}
		}
		j.out, ok = r.printer.Add(ctx, "")
		if !ok {
			break
		}
		j.held = j.out
		if r.sheet != nil {
			j.held, _ = r.sheet.holder.Add(ctx, "") // which has nothing to wait for
		}
		r.unprinted.Add(1)
		r.retrying.add(r.turn())
		slot, err := r.pool.Acquire(ctx)
		r.check(err)
		go j.run(slot)
	}
	return nil
}

// turn is what a job adds to retrying until its output is handed over. With -j1 that
// holds up the next job, so that retries and output keep their order.
func (r *runner) turn() int {
	if r.Pool.Fixed == 1 {
		return maxRetrying
	}
	return 0
}

// check lets no more jobs start if err says that none can have a slot.
func (r *runner) check(err error) {
	if err != nil && r.admitting.Err() == nil {
		r.fail(err)
		r.drain()
	}
}

// racing reports whether the run is after the output of the first jobs to end,
// wherever they are in the order, and can't be resumed.
func (r *runner) racing() bool {
	return r.log == nil && (r.halt.on == "success" || r.halt.on == "done")
}

// fail keeps err for the end, unless it is nil or not the first.
func (r *runner) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err)
}

// abort ends the run at once, because what its jobs do would be lost.
func (r *runner) abort(err error) {
	r.fail(err)
	r.kill()
}

// record counts a job that has ended for good, and halts the run if it is time.
// It reports whether --halt watches such jobs.
func (r *runner) record(status int) bool {
	r.bar.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	watched, stop, code := r.halt.reached(&r.tally, status)
	if stop && r.halted == nil {
		r.halted = &exit.Error{Code: code}
		r.drain()
		if r.halt.now {
			r.kill()
		}
	}
	return watched
}

func (r *runner) outcome() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch signalled := proc.Signalled(r.interrupt); {
	case signalled != nil:
		return signalled
	case errors.Is(r.err, output.ErrClosedPipe):
		return &exit.Error{Code: exit.ClosedPipe}
	case r.err != nil && (r.halted == nil || !errors.Is(r.err, errNoReader)): // --halt may leave input unread
		return r.err
	case r.halted != nil && r.halted.Code != 0:
		return r.halted
	case r.halted == nil && r.tally.failed > 0:
		return &exit.Error{Code: min(r.tally.failed, exit.ManyFailed)}
	}
	return nil
}
