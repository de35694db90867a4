package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/fleet"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/pace"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/rate"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
	"github.com/flyball-go/flyball/flynats"
	"github.com/flyball-go/flyball/law"
)

// An idle worker asks whether the queue is drained after firstLook, and then less
// and less often, down to every lastLook. Sooner loads the server in a large fleet.
const (
	firstLook = 20 * time.Millisecond
	lastLook  = time.Second
)

// gathering is how long workers that start together have to join. Longer counts more of them,
// and is later to give a lone worker's slow jobs the whole start.
const gathering = 250 * time.Millisecond

var errDrained = errors.New("every job has ended")

type worker struct {
	client
	shell.Policy
	template  template.Flags
	drain     bool
	grace     time.Duration
	maxOutput size.Bytes
	rate      rate.Rate
	keep      string // the directory for output that is too large

	command []string
	shell   *template.Shell
	parsed  atomic.Pointer[parsed]
	name    string
	trial   trial

	queue   *store.Queue
	pool    *proc.Pool
	pacer   *pace.Pacer     // nil with no rate
	running atomic.Int64    // jobs
	printer *output.Printer // holds output, and prints none
	begin   func()          // is called as each job arrives
	quit    context.CancelCauseFunc
}

func workCommand() *cobra.Command {
	w := worker{maxOutput: defaultMaxOutput}
	verb := &cobra.Command{
		Use:   "work NAME [flags] -- COMMAND...",
		Short: "Run a command for each job of a queue",
		Long: `Run a command for each job of a queue, as flyball run would, and store its output
and exit code there. {} and the other replacement strings are those of flyball
run, and an input stays text. {#} is the job's number in the queue.

With no -j, each worker finds its own limit. A job that has failed --retries times
is set aside, with its last result. If every job fails at once with 126 or 127,
the worker leaves them and stops.

--rate holds for all the workers of the queue together, so give each the same.

On a signal the jobs in hand are ended and go back to the queue. The exit code
says nothing of the jobs: see 'flyball queue results'.`,
		Example: `  flyball queue work pictures -- 'convert {} {.}.jpg'
  flyball queue work pages --drain --retries 3 --overload-exit 22 -- curl -fsS`,
		Args: named(true),
		RunE: func(verb *cobra.Command, args []string) (err error) {
			if err := w.prepare(args[1:]); err != nil {
				return usage(verb, err)
			}
			if w.queue, err = w.open(verb, args[0], store.Create); err != nil {
				return err
			}
			defer w.queue.Conn.Close() // which sends the last acks
			if err := w.hideCredentials(); err != nil {
				return err
			}
			return w.work(verb.Context())
		},
	}
	fs := verb.Flags()
	fs.BoolVar(&w.drain, "drain", false, "exit when there has been a submit, none is under way, and every job has ended")
	w.Register(fs)
	fs.Var(&w.rate, "rate", "start at most `N/UNIT` jobs among all workers, retries included, such as 10/s")
	w.template.Register(fs)
	fs.DurationVar(&w.grace, "grace", 0, "on a signal, give the jobs in hand `TIME` to finish, such as 25s")
	fs.Var(&w.maxOutput, "max-output", "fail a job whose output is larger than `SIZE`")
	fs.StringVar(&w.keep, "keep-large", "", "keep output that is past --max-output in `DIR` (the temporary directory)")
	w.register(fs)
	return verb
}

func (w *worker) prepare(args []string) (err error) {
	command, sources := inputs.Split(args)
	switch {
	case len(sources) > 0:
		return errors.New("inputs are given to 'flyball queue submit'")
	case strings.TrimSpace(strings.Join(command, "")) == "":
		return errors.New("give a command after --: a queue's inputs are never run as commands")
	}
	if w.keep != "" {
		if err := os.MkdirAll(w.keep, 0o700); err != nil {
			return fmt.Errorf("--keep-large: %w", err)
		}
	}
	host, _ := os.Hostname() // it is only shown
	w.command, w.name = command, fmt.Sprintf("%.64s:%d", host, os.Getpid())
	if w.shell, err = template.FindShell(); err != nil {
		return err
	}
	if err := w.checkCommand(); err != nil {
		return err
	}
	return w.Check()
}

func (w *worker) work(ctx context.Context) (err error) {
	share := &fleet.Share{Law: law.Knee()}
	w.Pool.Law = share
	if w.pool, err = proc.NewPool(w.Pool); err != nil {
		return err
	}
	defer w.pool.Close()
	if w.rate.N > 0 {
		w.pacer = pace.New(w.queue, w.rate.Interval())
	}

	interrupt, stop := proc.Interruptible(ctx)
	defer stop()
	fetching, quit := context.WithCancelCause(interrupt)
	w.quit, w.printer = quit, output.New(output.Config{Failed: quit})
	defer w.printer.Close()

	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer quit(nil)
	helpers.Go(func() {
		keep := func(c fleet.Census) { storeSample(fetching, w.queue, c) }
		quit(fleet.Join(fetching, w.queue.Conn, w.queue.Subject(censusSubject), w.self, keep))
	})
	w.begin = sync.OnceFunc(func() { helpers.Go(func() { share.SetWorkers(w.countWorkers(fetching)) }) })
	if w.drain {
		helpers.Go(func() { w.awaitDrained(fetching) })
	}
	if n, err := w.queue.Counts(fetching); err == nil && n.Submitted == 0 {
		w.say("%s has had no jobs yet", w.queue.Name)
	}

	w.consume(fetching)
	switch err := context.Cause(fetching); {
	case errors.Is(err, jetstream.ErrConsumerDeleted), errors.Is(err, jetstream.ErrConsumerNotFound), errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("%s has been deleted", w.queue.Name)
	case errors.Is(err, nats.ErrConnectionClosed):
		return errors.Join(err, w.queue.Conn.LastError())
	case errors.Is(err, errDrained):
		return nil
	}
	return interrupted(fetching)
}

// countWorkers returns how many there are once those that start with this one have joined, or 0.
func (w *worker) countWorkers(ctx context.Context) int {
	sleep(ctx, gathering)
	c, _ := fleet.Count(ctx, w.queue.Conn, w.queue.Subject(censusSubject))
	return c.Workers
}

// self is this worker's part of a census.
func (w *worker) self() fleet.Census {
	s := w.pool.Limiter().Stats()
	return fleet.Census{Workers: 1, Running: int(w.running.Load()), Limit: s.Limit, Reason: s.Reason}
}

// consume works through each of the queue's consumers. The first to stop makes the worker quit.
func (w *worker) consume(ctx context.Context) {
	var wg sync.WaitGroup
	for _, consumer := range w.queue.Consumers {
		wg.Go(func() {
			w.quit(flynats.Worker{
				Consumer: consumer, History: w.queue.Bucket, Handle: w.handle, SetAside: w.setAside,
				Attempts: cmp.Or(w.Tries, math.MaxInt), Limiter: w.pool.Limiter(), Logger: slog.New(warnings{&w.voice}),
			}.Run(ctx))
		})
	}
	wg.Wait()
}

func (w *worker) awaitDrained(ctx context.Context) {
	for wait := firstLook; sleep(ctx, wait); wait = min(wait*3/2, lastLook) {
		if w.running.Load() > 0 {
			wait = 2 * firstLook
		} else if drained, _ := w.queue.Drained(ctx); drained && w.steady() { // fetching reports any trouble
			w.quit(errDrained)
		}
	}
}
