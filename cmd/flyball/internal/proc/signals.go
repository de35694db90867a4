package proc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// An Interrupt is a signal that the command received.
type Interrupt struct{ Signal syscall.Signal } //nolint:errname // it is the cause of a context, not a failure

func (i *Interrupt) Error() string { return i.Signal.String() }

// Interruptible returns a context that ends on SIGINT, SIGTERM, SIGHUP or
// SIGQUIT, with an *Interrupt as its cause. Jobs that run under it are passed the
// signal and may take their time to clean up; a second one kills them. A signal
// that was ignored from the start, as under nohup, stays so.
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
	go heed(signals, cancel)
	return ctx, sync.OnceFunc(func() {
		stopJobControl()
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	})
}

// Signalled returns how the command is to exit if a signal has ended ctx, and otherwise nil.
func Signalled(ctx context.Context) error {
	if i, ok := errors.AsType[*Interrupt](context.Cause(ctx)); ok {
		return exit.Signalled(i.Signal)
	}
	return nil
}

const (
	// echo is how soon a second signal is taken for a copy of the first, as when
	// timeout(1) signals both its child and its group.
	echo = 100 * time.Millisecond

	// cleanupNotice is how long after a signal the user is told which jobs are
	// awaited. Shorter remarks on jobs that were about to end.
	cleanupNotice = time.Second

	// mostNamed is how many of them are named.
	mostNamed = 5
)

// heed acts on signals until there are no more.
func heed(signals <-chan os.Signal, cancel context.CancelCauseFunc) {
	sig, ok := (<-signals).(syscall.Signal)
	if !ok {
		return
	}
	first := time.Now()
	cancel(&Interrupt{sig})
	defer time.AfterFunc(cleanupNotice, nameAwaited).Stop()
	for range signals {
		if time.Since(first) > echo {
			family.each((*Process).killNow)
		}
	}
}

func nameAwaited() {
	var names []string
	family.each(func(p *Process) { names = append(names, p.String()) })
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	say("waiting for these jobs to end; Ctrl-C or another signal kills them:\n  %s", strings.Join(names, "\n  "))
}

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
	p.group, err = l.start(c)
	if err != nil {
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
