package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	// watchEvery is the wait between samples. Longer is later to see a burst.
	watchEvery = 1500 * time.Millisecond

	// perWorker is the least that each worker adds to that time, which holds the
	// censuses of a fleet of any size to 500 messages a second.
	perWorker = 4 * time.Millisecond

	// lookLimit is how long a sample may take before the status counts as unknown.
	lookLimit = 10 * time.Second
)

var metrics = []struct {
	name, help string
	kind       prometheus.ValueType
	value      func(*status) float64
}{
	{"submitted_total", "Jobs submitted.", prometheus.CounterValue, func(s *status) float64 { return float64(s.Submitted) }},
	{"ended_total", "Results stored, with those that a retry has replaced.", prometheus.CounterValue, func(s *status) float64 { return float64(s.everEnded) }},
	{"failed_total", "Failures stored, with those that a retry has replaced.", prometheus.CounterValue, func(s *status) float64 { return float64(s.everFailed) }},
	{"waiting", "Jobs that no worker is running.", prometheus.GaugeValue, func(s *status) float64 { return float64(s.Waiting) }},
	{"running", "Jobs that workers are running.", prometheus.GaugeValue, func(s *status) float64 { return float64(s.Running) }},
	{"workers", "Live workers.", prometheus.GaugeValue, func(s *status) float64 { return float64(s.Workers) }},
	{"limit", "Jobs that the workers may run at once.", prometheus.GaugeValue, func(s *status) float64 { return float64(s.Limit) }},
	{"worker_rate", "Jobs a second that one worker can do.", prometheus.GaugeValue, func(s *status) float64 { return s.WorkerRate }},
	{"startup_seconds", "Time that a worker takes to start.", prometheus.GaugeValue, func(s *status) float64 { return s.Startup }},
	{"replicas", "Workers that the queue should have.", prometheus.GaugeValue, func(s *status) float64 { return float64(s.Replicas) }},
}

func (s *status) Describe(descs chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, descs) }

func (s *status) Collect(out chan<- prometheus.Metric) {
	for _, m := range metrics {
		desc := prometheus.NewDesc("flyball_queue_"+m.name, m.help, nil, prometheus.Labels{"queue": s.Queue})
		out <- prometheus.MustNewConstMetric(desc, m.kind, m.value(s))
	}
}

// serve answers from the latest sample, so that requests put no load on the queue.
func (w *watcher) serve(ctx context.Context, address string, first status) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	var latest atomic.Pointer[status]
	latest.Store(&first)
	server := &http.Server{Handler: routes(latest.Load), ReadHeaderTimeout: lookLimit, WriteTimeout: lookLimit, IdleTimeout: time.Minute}
	defer server.Close()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	w.say("listening on http://%s", listener.Addr())

	workers := first.Workers
	for sleep(ctx, max(watchEvery, time.Duration(workers)*perWorker)) {
		if !w.steady() { // the workers may not be back yet
			continue
		}
		look, cancel := context.WithTimeout(ctx, lookLimit)
		s, err := w.look(look)
		cancel()
		switch {
		case len(failed) > 0:
			return <-failed
		case w.queue.Conn.IsClosed():
			return errors.Join(err, w.queue.Conn.LastError())
		case err == nil:
			latest.Store(&s)
			workers = s.Workers
		case ctx.Err() == nil:
			latest.Store(nil)
			w.warn(err)
		}
	}
	return nil
}

// routes gives an error while the status is unknown, since a scaler would act on old figures.
func routes(latest func() *status) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, *status)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if s := latest(); s != nil {
				serve(w, r, s)
			} else {
				http.Error(w, "the queue can't be read", http.StatusServiceUnavailable)
			}
		})
	}
	handle("GET /{$}", func(w http.ResponseWriter, _ *http.Request, s *status) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s) // the client has gone
	})
	handle("GET /metrics", func(w http.ResponseWriter, r *http.Request, s *status) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(s)
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
	return mux
}
