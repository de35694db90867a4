// Package flyprom exports limiters and pipeline stages to Prometheus. The metrics
// start with flyball_, and are listed in docs/watching.md.
package flyprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/metrics"
)

// A Collector is a [prometheus.Collector]. It reads its sources at each scrape, and
// costs nothing between. Register one for the whole program.
//
// Series are labelled by [flyball.WithName], and those of one name are added up.
type Collector struct {
	Limiters []*flyball.Limiter
	Sets     []func() []flyball.Stats // limiters that come and go, such as a transport's
	Monitors []*flyball.Monitor
}

var descs = func() map[metrics.Metric]*prometheus.Desc {
	descs := map[metrics.Metric]*prometheus.Desc{}
	for _, m := range metrics.All() {
		descs[m] = prometheus.NewDesc("flyball_"+m.Prometheus, m.Help, labels(m.Subject, m.Kind), nil)
	}
	return descs
}()

func labels(subject, kind string) []string {
	if kind == "" {
		return []string{subject}
	}
	return []string{subject, kind}
}

// Describe implements [prometheus.Collector].
func (Collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range descs {
		out <- d
	}
}

// Collect implements [prometheus.Collector].
func (c Collector) Collect(out chan<- prometheus.Metric) {
	sources := metrics.Sources{Limiters: c.Limiters, Sets: c.Sets, Monitors: c.Monitors}
	for s, v := range sources.Read() {
		kind := prometheus.GaugeValue
		if s.Metric.Counter {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(descs[s.Metric], kind, v, labels(s.Name, s.Kind)...)
	}
}
