package jobs

import (
	"context"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// An Interrupt is a signal that the command received.
type Interrupt struct{ Signal syscall.Signal } //nolint:errname // it is the cause of a context, not a failure

func (i *Interrupt) Error() string { return i.Signal.String() }

// Interruptible returns a context that ends on SIGINT, SIGTERM, SIGHUP or
// SIGQUIT, with an *Interrupt as its cause. Jobs that run under it are passed the
// signal, and a second one kills them at once. A signal that was ignored from the
// start, as under nohup, stays so.
//
// Until it is cancelled, Ctrl-Z suspends the jobs too, and a write to a closed
// pipe is an error rather than the end of the program.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 4)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	stopJobControl := controlJobs()
	go func() {
		var first time.Time
		for sig := range signals {
			if number, _ := sig.(syscall.Signal); first.IsZero() {
				first = time.Now()
				cancel(&Interrupt{number})
			} else if time.Since(first) > echo {
				family.each(func(p *Process) { p.terminate(syscall.SIGKILL) })
			}
		}
	}()
	return ctx, sync.OnceFunc(func() {
		stopJobControl()
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	})
}

// echo is how soon a second signal is taken for a copy of the first, as when
// timeout(1) signals both its child and its group.
const echo = 100 * time.Millisecond

// family is the jobs of every pool, since signals come to the whole process.
var family = registry{jobs: make(map[*Process]struct{})}

type registry struct {
	awake  sync.RWMutex // locked while the command is suspended
	paused time.Duration

	mu   sync.Mutex
	jobs map[*Process]struct{}
}

func (r *registry) start(p *Process, l *launcher, c Command) (err error) {
	r.awake.RLock()
	defer r.awake.RUnlock()
	p.began = time.Now()
	if p.group, err = l.start(c); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs[p] = struct{}{}
	return nil
}

func (r *registry) remove(p *Process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.jobs, p)
}

// each calls f for the jobs that may be signalled.
func (r *registry) each(f func(*Process)) {
	r.mu.Lock()
	jobs := slices.Collect(maps.Keys(r.jobs))
	r.mu.Unlock()
	for _, p := range jobs {
		p.whileRunning(func() { f(p) })
	}
}

// pausedFor returns the time that the command has spent suspended.
func (r *registry) pausedFor() time.Duration {
	r.awake.RLock()
	defer r.awake.RUnlock()
	return r.paused
}
