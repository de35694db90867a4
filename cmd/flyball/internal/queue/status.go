package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/fleet"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/scale"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

// glance is how long status waits between two looks at a busy queue that has no
// history. Longer measures slower jobs, and keeps the user waiting.
const glance = 500 * time.Millisecond

// A status is what the verb reports. Rates are jobs a second.
type status struct {
	Queue     string `json:"queue"`
	Submitted int64  `json:"submitted"`
	Waiting   int64  `json:"waiting"`
	Running   int    `json:"running"`
	Succeeded int64  `json:"succeeded"`
	Failed    int64  `json:"failed"`
	Copies    int    `json:"copies"` // servers that hold the queue

	Workers     int    `json:"workers"`
	Limit       int    `json:"limit"`
	LimitReason string `json:"limit_reason"`

	Arrivals       float64 `json:"arrival_rate"`
	Rate           float64 `json:"rate"`
	WorkerRate     float64 `json:"worker_rate"`
	Startup        float64 `json:"startup_seconds"`
	Replicas       int     `json:"replicas"`
	ReplicasReason string  `json:"replicas_reason"`

	everEnded, everFailed int64 // for counters, which a retry must not lower
}

// A watcher turns samples into advice.
type watcher struct {
	client
	scale   scale.Config
	startup time.Duration

	queue   *store.Queue
	advisor *scale.Advisor
	epoch   time.Time
	samples int
}

func statusCommand() *cobra.Command {
	var w watcher
	var asJSON bool
	var listen string
	verb := &cobra.Command{
		Use:   "status NAME [flags]",
		Short: "Show a queue's jobs and workers, and how many workers it should have",
		Long: `Show a queue's jobs and workers, and how many workers it should have. The advice
goes by arrivals, the backlog, what a worker is measured to do and how long one
takes to start. It asks for no more once more have stopped adding throughput.

With --listen it keeps watching, and serves JSON at / for KEDA's metrics-api scaler
and /metrics for Prometheus. These hold counts only, and need no credentials.`,
		Example: `  flyball queue status logs
  flyball queue status logs --listen 127.0.0.1:8080 --max-replicas 50`,
		Args: named(false),
		RunE: func(verb *cobra.Command, args []string) (err error) {
			if c := w.scale; c.Min < 0 || c.Max < max(c.Min, 1) || c.Within <= 0 || w.startup < 0 {
				return usage(verb, errors.New("want 0 ≤ --min-replicas ≤ --max-replicas, with that and --within above 0, and no negative --startup"))
			}
			if w.queue, err = w.open(verb, args[0], store.Read); err != nil {
				return err
			}
			defer w.queue.Conn.Close()
			s, err := w.first(verb.Context())
			switch {
			case err != nil:
				return err
			case listen != "":
				return w.serve(verb.Context(), listen, s)
			case asJSON:
				return json.NewEncoder(os.Stdout).Encode(s)
			}
			return s.print(os.Stdout)
		},
	}
	fs := verb.Flags()
	fs.BoolVar(&asJSON, "json", false, "print JSON")
	fs.StringVar(&listen, "listen", "", "serve the status over HTTP on `HOST:PORT`")
	fs.IntVar(&w.scale.Min, "min-replicas", 0, "advise at least `N` workers")
	fs.IntVar(&w.scale.Max, "max-replicas", scale.DefaultMax, "advise at most `N` workers")
	fs.DurationVar(&w.scale.Within, "within", scale.DefaultWithin, "the `TIME` to clear a backlog in, once workers are ready")
	fs.DurationVar(&w.startup, "startup", 0, "the `TIME` that a worker takes to start; measured if not given")
	w.register(fs)
	return verb
}

// first returns the status of a queue that has not been watched.
func (w *watcher) first(ctx context.Context) (status, error) {
	s, err := w.look(ctx)
	if err == nil && w.samples == 1 && s.Workers > 0 && s.Waiting+int64(s.Running) > 0 && sleep(ctx, glance) {
		return w.look(ctx)
	}
	return s, err
}

func (w *watcher) look(ctx context.Context) (status, error) {
	census, err := fleet.Count(ctx, w.queue.Conn, w.queue.Subject(censusSubject))
	if err != nil {
		return status{}, fmt.Errorf("counting the workers: %w", err)
	}
	now, err := sampleOf(ctx, w.queue, census)
	if err != nil {
		return status{}, err
	}
	if w.advisor == nil {
		w.advisor = scale.New(w.scale)
		for _, s := range history(ctx, w.queue, now.At) {
			w.observe(s)
		}
	}
	a := w.observe(now)
	return status{
		Queue: w.queue.Name, Copies: w.queue.Replicas(), Submitted: now.Submitted, Succeeded: now.Ended - now.Failed, Failed: now.Failed,
		everEnded: now.Ended + now.Dropped, everFailed: now.EverFailed,
		Waiting: now.Submitted - now.Ended - int64(now.Running), Running: now.Running,
		Workers: now.Workers, Limit: now.Limit, LimitReason: census.Reason,
		Arrivals: a.Arrivals, Rate: a.Rate, WorkerRate: a.WorkerRate, Startup: a.Startup.Seconds(),
		Replicas: a.Replicas, ReplicasReason: a.Reason,
	}, nil
}

func (w *watcher) observe(s sample) scale.Advice {
	w.samples++
	if w.samples == 1 {
		w.epoch = s.At
	}
	return w.advisor.Observe(scale.Sample{ // to which a job that runs again is a new arrival
		At: s.At.Sub(w.epoch), Submitted: s.Submitted + s.Dropped, Ended: s.Ended + s.Dropped, Running: s.Running, Workers: s.Workers, Startup: w.startup,
	})
}

func (s status) print(to io.Writer) error {
	var b strings.Builder
	row := func(name string, n int64, remark string) {
		fmt.Fprintln(&b, strings.TrimSpace(fmt.Sprintf("%-9s %9d  %s", name, n, remark)))
	}
	failed := ""
	if s.Failed > 0 {
		failed = "set aside: see 'flyball queue results " + s.Queue + " --failed', and 'flyball queue retry'"
	}
	rate := func(format string, r float64) string {
		if r < 1e-6 {
			return ""
		}
		return fmt.Sprintf(format, strconv.FormatFloat(r, 'f', max(0, 1-int(math.Floor(math.Log10(r)))), 64))
	}
	row("submitted", s.Submitted, rate("%s arrive a second", s.Arrivals))
	row("waiting", s.Waiting, "")
	row("running", int64(s.Running), "")
	row("succeeded", s.Succeeded, rate("%s end a second", s.Rate))
	row("failed", s.Failed, failed)
	row("workers", int64(s.Workers), rate("each can do %s a second", s.WorkerRate))
	row("limit", int64(s.Limit), s.LimitReason)
	row("replicas", int64(s.Replicas), "workers advised: "+s.ReplicasReason)
	_, err := io.WriteString(to, b.String())
	return err
}
