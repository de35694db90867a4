// Package flyotel exports limiters and pipeline stages as OpenTelemetry metrics.
// They start with "flyball.", and are listed in docs/watching.md.
package flyotel

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/metrics"
)

// Sources are what is measured. Series have the name from [flyball.WithName] as an
// attribute, and those of one name are added up.
type Sources struct {
	Limiters []*flyball.Limiter
	Sets     []func() []flyball.Stats // limiters that come and go, such as a transport's
	Monitors []*flyball.Monitor
}

// Register has p read s at each collection, until it is unregistered. That costs
// nothing between collections.
func Register(p metric.MeterProvider, s Sources) (metric.Registration, error) {
	meter := p.Meter("github.com/flyball-go/flyball/flyotel")
	instruments := map[metrics.Metric]metric.Float64Observable{}
	var all []metric.Observable
	for _, m := range metrics.All() {
		in, err := instrument(meter, m)
		if err != nil {
			return nil, fmt.Errorf("flyotel: %w", err)
		}
		instruments[m] = in
		all = append(all, in)
	}
	totals := &metrics.Totals{Sources: metrics.Sources{Limiters: s.Limiters, Sets: s.Sets, Monitors: s.Monitors}}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for series, v := range totals.Read() {
			m := series.Metric
			attributes := []attribute.KeyValue{attribute.String("flyball."+m.Subject+".name", series.Name)}
			if m.Kind != "" {
				attributes = append(attributes, attribute.String("flyball."+m.Subject+"."+m.Kind, series.Kind))
			}
			o.ObserveFloat64(instruments[m], v, metric.WithAttributes(attributes...))
		}
		return nil
	}, all...)
}

func instrument(meter metric.Meter, m metrics.Metric) (metric.Float64Observable, error) {
	name, unit, help := "flyball."+m.OTel, metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
	if m.Counter {
		return meter.Float64ObservableCounter(name, unit, help)
	}
	return meter.Float64ObservableUpDownCounter(name, unit, help)
}
