package flyotel_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyotel"
)

func collect(r sdk.Reader) map[string]float64 {
	var data metricdata.ResourceMetrics
	if err := r.Collect(context.Background(), &data); err != nil {
		log.Fatal(err)
	}
	values := map[string]float64{}
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			sum, _ := m.Data.(metricdata.Sum[float64])
			for _, p := range sum.DataPoints {
				values[m.Name+" "+p.Attributes.Encoded(attribute.DefaultEncoder())] = p.Value
			}
		}
	}
	return values
}

func Example() {
	reader := sdk.NewManualReader()
	provider := sdk.NewMeterProvider(sdk.WithReader(reader)) // or otel.GetMeterProvider()

	db := flyball.NewLimiter(flyball.WithName("db"), flyball.WithMin(4))
	if _, err := flyotel.Register(provider, flyotel.Sources{Limiters: []*flyball.Limiter{db}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(collect(reader)["flyball.limiter.limit flyball.limiter.name=db"])
	// Output: 4
}

func TestStagesOutcomesAndUnregister(t *testing.T) {
	var m flyball.Monitor
	l := flyball.NewLimiter(flyball.WithName("db"))
	same := func(_ context.Context, i int) (int, error) { return i, nil }
	for _, err := range flyball.Stream(flyball.FromSlice(make([]int, 7)), same, flyball.WithMonitor(&m), flyball.WithLimiter(l)).All(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
	}
	reader := sdk.NewManualReader()
	r, err := flyotel.Register(sdk.NewMeterProvider(sdk.WithReader(reader)), flyotel.Sources{Limiters: []*flyball.Limiter{l}, Monitors: []*flyball.Monitor{&m}})
	if err != nil {
		t.Fatal(err)
	}
	got := collect(reader)
	if got["flyball.stage.items flyball.stage.name=Stream"] != 7 || got["flyball.limiter.attempts flyball.limiter.name=db,flyball.limiter.outcome=succeeded"] != 7 {
		t.Errorf("got %v", got)
	}
	if err := r.Unregister(); err != nil || len(collect(reader)) > 0 {
		t.Errorf("still collected: %v", err)
	}
}

func TestCountersNeverFall(t *testing.T) {
	var m flyball.Monitor
	items, done := 0, int64(0)
	source := flyball.FromSeq(func(yield func(int) bool) { slices.Values(make([]int, items))(yield) })
	stream := flyball.Stream(source, func(_ context.Context, i int) (int, error) { return i, nil }, flyball.WithMonitor(&m))
	steady := func() []flyball.Stats { return []flyball.Stats{{Name: "host", Succeeded: 5}} }
	dropped := func() []flyball.Stats { return []flyball.Stats{{Name: "host", Succeeded: done}} }

	reader := sdk.NewManualReader(sdk.WithTemporalitySelector(sdk.DeltaTemporalitySelector))
	sources := flyotel.Sources{Monitors: []*flyball.Monitor{&m}, Sets: []func() []flyball.Stats{steady, dropped}}
	if _, err := flyotel.Register(sdk.NewMeterProvider(sdk.WithReader(reader)), sources); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ runs, items, attempts int }{{1, 1000, 1005}, {1, 10, 10}, {3, 10, 0}} {
		items, done = c.items, int64(c.items)
		for range c.runs {
			for _, err := range stream.All(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		got := collect(reader)
		if got["flyball.stage.items flyball.stage.name=Stream"] != float64(c.runs*c.items) ||
			got["flyball.limiter.attempts flyball.limiter.name=host,flyball.limiter.outcome=succeeded"] != float64(c.attempts) {
			t.Errorf("after %d runs of %d, got %v", c.runs, c.items, got)
		}
		for name, delta := range got {
			if strings.HasPrefix(name, "flyball.stage.time") && delta < 0 {
				t.Errorf("%s fell by %v", name, -delta)
			}
		}
	}
}
