package queue

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
)

const (
	// A job that lasts for atOnce has found its program. Shorter takes a loaded
	// machine's slow start for that, and longer is later to stop a broken worker.
	atOnce = 5 * time.Second

	// A worker gives up when trialJobs have misfired, or one has trialRuns times,
	// which shows that there are no others to try. Fewer stops a sound worker at a
	// run of inputs that are themselves at fault.
	trialJobs = 50
	trialRuns = 3

	// A queue's last few jobs may really exit with those codes, and nothing tells that
	// from a broken worker. So when trialWorkers have given up on the same few with the
	// same command, the last lets them fail. Fewer fails them for a worker's fault more
	// often, and more leaves them waiting for longer.
	trialWorkers = 3

	// complaint is the most bytes of a job's standard error that are repeated.
	complaint = 500
)

// A trial finds out whether a worker can run its command at all. Until some job
// shows that it can, a misfire is held against the worker and not against the job.
type trial struct {
	passed  atomic.Bool
	running sync.RWMutex // held for reading by each job that may yet pass it

	appeal sync.Once
	blamed atomic.Uint64 // the number up to which a misfire is the job's failure

	mu       sync.Mutex
	misfires map[store.ID]int
}

// misfired reports whether a job's program could not be started. A job with no
// process and 126 is one whose input does not fit the command line.
func misfired(e proc.Exit) bool {
	return e.Code == shell.ExitNotFound || e.Code == shell.ExitCannotRun && e.Took > 0
}

// watch runs a job, and reports whether it misfired while the trial is undecided.
func (t *trial) watch(run func() proc.Exit) (misfire bool) {
	if t.passed.Load() {
		run()
		return false
	}
	t.running.RLock()
	decided := sync.OnceFunc(t.running.RUnlock)
	defer decided()
	timer := time.AfterFunc(atOnce, func() {
		t.passed.Store(true)
		decided()
	})
	defer timer.Stop()
	e := run()
	if e.Took > 0 && !misfired(e) {
		t.passed.Store(true)
	}
	return misfired(e) && !t.passed.Load()
}

// count adds a misfire, and reports whether the worker should give up.
func (t *trial) count(id store.ID) (giveUp bool) {
	t.mu.Lock()
	if t.misfires == nil {
		t.misfires = map[store.ID]int{}
	}
	t.misfires[id]++
	enough := len(t.misfires) >= trialJobs || t.misfires[id] >= trialRuns
	t.mu.Unlock()
	if !enough {
		return false
	}
	t.running.Lock()
	defer t.running.Unlock()
	return !t.passed.Load()
}

func (t *trial) blames(id store.ID) bool { return id.Number <= t.blamed.Load() }

// judgeMisfire counts a misfire. Once there are enough, the worker either quits or blames the jobs.
func (w *worker) judgeMisfire(ctx context.Context, id store.ID, e proc.Exit, out *output.Job) {
	giveUp := w.trial.count(id)
	if !giveUp {
		return
	}
	w.trial.appeal.Do(func() {
		n, err := w.queue.Counts(ctx)
		if err != nil || n.Submitted-n.Ended > trialJobs {
			return
		}
		last, err := w.queue.Stuck(ctx, n, w.command, trialWorkers)
		if err == nil && last {
			w.trial.blamed.Store(uint64(n.Submitted))
			w.say("%d workers have found that the last jobs fail at once, so that now counts as the jobs' failure", trialWorkers)
		}
	})
	if !w.trial.blames(id) {
		w.quit(cannotRun(id, e, out))
	}
}

// cannotRun is why a worker gives up, in the words of its latest job.
func cannotRun(id store.ID, e proc.Exit, out *output.Job) error {
	var said tail
	_ = out.Take(output.Stderr, &said) // the code says enough
	text := fmt.Sprintf("every job failed at once, as when the command can't be found or run, so they are left for other workers; job %d exited with %d", id.Number, e.Code)
	if words := bytes.TrimSpace(said); len(words) > 0 {
		return fmt.Errorf("%s and said %q", text, words)
	}
	return fmt.Errorf("%s and said nothing", text)
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(len(all)-complaint, 0):]
	return len(p), nil
}
