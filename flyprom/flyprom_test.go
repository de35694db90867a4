package flyprom_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyprom"
)

func scrape(r *prometheus.Registry) string {
	w := httptest.NewRecorder()
	promhttp.HandlerFor(r, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func Example() {
	db := flyball.NewLimiter(flyball.WithName("db"), flyball.WithMin(4))
	registry := prometheus.NewRegistry()
	registry.MustRegister(flyprom.Collector{Limiters: []*flyball.Limiter{db}})

	for line := range strings.Lines(scrape(registry)) {
		if strings.HasPrefix(line, "flyball_limiter_limit") {
			fmt.Print(line)
		}
	}
	// Output: flyball_limiter_limit{limiter="db"} 4
}

func TestScrape(t *testing.T) {
	var m flyball.Monitor
	same := func(_ context.Context, i int) (int, error) { return i, nil }
	stream := flyball.Stream(flyball.FromSlice(make([]int, 7)), same, flyball.WithMonitor(&m), flyball.WithName("parse"))
	run := func() {
		for _, err := range stream.All(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	run()
	twins := func() []flyball.Stats {
		return []flyball.Stats{{Name: "a\"\n\xff", Refused: 2}, {Name: "a\"\n\xfe", Refused: 3}, {Waiting: 9}}
	}
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(flyprom.Collector{Monitors: []*flyball.Monitor{&m}, Sets: []func() []flyball.Stats{twins}})

	page := scrape(registry)
	for _, want := range []string{
		`flyball_stage_items_total{stage="parse"} 7`,
		`flyball_stage_seconds_total{stage="parse",state="busy"}`,
		`flyball_limiter_attempts_total{limiter="a\"\n` + "\uFFFD" + `",outcome="refused"} 5`,
		`flyball_limiter_tasks{limiter="unnamed",state="waiting"} 9`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("no %s in\n%s", want, page)
		}
	}
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("against Prometheus's conventions: %v, %v", problems, err)
	}

	run()
	run()
	if page := scrape(registry); !strings.Contains(page, `flyball_stage_items_total{stage="parse"} 21`) {
		t.Errorf("after two more runs:\n%s", page)
	}
}
