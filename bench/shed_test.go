package main

import (
	"cmp"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

var (
	shedLength = flag.Duration("shed", 0, "compare servers' limiters for this much fake time")
	shedWarm   = flag.Duration("shed.warm", 10*time.Second, "how long each runs at half its capacity before an overload")
	shedWith   = flag.String("shed.with", strings.Join(shedGuards, ","), "the limiters to run")
	shedOver   = flag.String("shed.over", "http", "the protocol: http or grpc")
)

// TestShedInFakeTime is the shed command with no network, for the servers that only wait.
func TestShedInFakeTime(t *testing.T) {
	if *shedLength == 0 {
		t.Skip("it runs with -shed 10m")
	}
	plan := shedPlan{
		shapes:    slices.DeleteFunc(slices.Clone(shedShapes), func(s shedShape) bool { return s.Kind == computes }),
		protocols: []string{*shedOver}, guards: strings.Split(*shedWith, ","), warm: *shedWarm, length: *shedLength, load: 3,
		serve: func(s shedServer, load func(shedSender)) error {
			synctest.Test(t, func(*testing.T) { load(s.direct()) })
			return nil
		},
	}
	results, err := plan.run()
	if err != nil {
		t.Fatal(err)
	}
	t.Log(shedTables(results))
	for _, r := range results {
		met := r.goodput >= 0.9 && r.slowdown <= 4
		if r.Shape.roomy() {
			met = r.shed+r.lost == 0 && r.quickP99 <= 2*r.Shape.Mean.Seconds()
		}
		if r.Guard == "flyball" && !met {
			t.Errorf("flyball missed its target on %s", r.Shape.Name)
		}
	}
}

// direct calls the server's handler with no network between.
func (s shedServer) direct() shedSender {
	if s.Protocol == "http" {
		h := s.handler()
		return func(ctx context.Context, work time.Duration) error {
			w := httptest.NewRecorder()
			r := http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/", RawQuery: work.String()}}
			h.ServeHTTP(w, r.WithContext(ctx))
			return cmp.Or(ctx.Err(), httpOutcome(w.Code))
		}
	}
	intercept, service := s.interceptor(), workService{backend: s.backend()}
	return func(ctx context.Context, work time.Duration) error {
		_, err := intercept(ctx, nil, &grpc.UnaryServerInfo{}, func(ctx context.Context, _ any) (any, error) {
			return service.Check(ctx, &health.HealthCheckRequest{Service: work.String()})
		})
		return cmp.Or(ctx.Err(), grpcOutcome(err))
	}
}
