package flyhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
)

// workers is a handler that serves n at a time.
func workers(n int, each time.Duration) http.HandlerFunc {
	busy := make(chan struct{}, n)
	return func(http.ResponseWriter, *http.Request) {
		busy <- struct{}{}
		time.Sleep(each)
		<-busy
	}
}

func byPath(r *http.Request) flyhttp.Priority {
	return map[string]flyhttp.Priority{"/low": flyhttp.Low, "/high": flyhttp.High, "/exempt": flyhttp.Exempt}[r.URL.Path]
}

func serve(ctx context.Context, h http.Handler, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, request(ctx, "GET", path, nil))
	return w
}

// offer sends n requests a gap apart, and returns how long each took, in order of that.
func offer(t *testing.T, h http.Handler, path string, n int, gap time.Duration) (served, shed []time.Duration) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			start := time.Now()
			w := serve(t.Context(), h, path)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case w.Code == 200:
				served = append(served, time.Since(start))
			case w.Code == 503 && w.Header().Get("Retry-After") == "1":
				shed = append(shed, time.Since(start))
			default:
				t.Errorf("got %d %v", w.Code, w.Header())
			}
		})
		time.Sleep(gap)
	}
	wg.Wait()
	slices.Sort(served)
	slices.Sort(shed)
	return served, shed
}

func TestOverloadIsShed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const k, n = 8, 6000
		m := &flyhttp.Middleware{}
		h := m.Wrap(workers(k, latency))
		var first, firstShed []time.Duration
		go func() { first, firstShed = offer(t, h, "/", 1200, latency/k/3) }()
		time.Sleep(time.Second)
		served, shed := offer(t, h, "/", n, latency/k/3)
		synctest.Wait()
		if p99 := served[len(served)*99/100]; len(served) < n/3*9/10 || p99 > 4*latency || shed[len(shed)/2] > 4*latency {
			t.Errorf("served %d of a possible %d with a p99 of %v, and shed after %v", len(served), n/3, p99, shed[len(shed)/2])
		}
		if s := m.Stats()[0]; s.Refused != int64(len(firstShed)+len(shed)) || s.Succeeded != int64(len(first)+len(served)) || s.InFlight+s.Waiting != 0 {
			t.Errorf("%+v, after %d served and %d shed", s, len(served), len(shed))
		}
		time.Sleep(time.Second)
		if _, shed := offer(t, h, "/", 500, 0); len(shed) > 0 {
			t.Errorf("then shed %d of a burst", len(shed))
		}
	})
}

func TestWhatCanBeServedIsNotShed(t *testing.T) {
	for _, c := range []struct {
		name      string
		workers   int
		each, gap time.Duration
		n         int
	}{
		{"burst", 8, 20 * ms, 0, 1500},
		{"spread burst", 8, 20 * ms, ms / 2, 1000},
		{"cold start", 300, 100 * ms, ms / 2, 3000},
		{"cold start of slow calls", 300, 2 * time.Second, 10 * ms, 2000},
	} {
		bubble(t, c.name, func(t *testing.T) {
			if _, shed := offer(t, new(flyhttp.Middleware).Wrap(workers(c.workers, c.each)), "/", c.n, c.gap); len(shed) > 0 {
				t.Errorf("shed %d of %d", len(shed), c.n)
			}
		})
	}
}

func TestPriorities(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&flyhttp.Middleware{Priority: byPath}).Wrap(workers(4, latency)) // 200 a second
		var wg sync.WaitGroup
		for _, c := range []struct {
			path              string
			rate, least, most int
		}{{"/high", 100, 500, 500}, {"/", 200, 350, 600}, {"/low", 200, 0, 100}} {
			wg.Go(func() {
				if served, _ := offer(t, h, c.path, 5*c.rate, time.Second/time.Duration(c.rate)); len(served) < c.least || len(served) > c.most {
					t.Errorf("%s: served %d, want %d to %d", c.path, len(served), c.least, c.most)
				}
			})
		}
		wg.Wait()
	})
}

func TestBehindAStuckHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &flyhttp.Middleware{Priority: byPath, MaxWait: time.Second, Options: []flyball.Option{flyball.WithMax(1)}}
		h := m.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/stuck" {
				<-r.Context().Done()
			}
		}))
		go serve(t.Context(), h, "/stuck")
		synctest.Wait()
		check := func(ctx context.Context, path string, code int, wait time.Duration) {
			start := time.Now()
			if w := serve(ctx, h, path); w.Code != code || time.Since(start) != wait || m.Stats()[0].Waiting != 0 {
				t.Errorf("%s: %d after %v, want %d after %v", path, w.Code, time.Since(start), code, wait)
			}
		}
		check(t.Context(), "/exempt", 200, 0)
		check(t.Context(), "/high", 503, time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		check(ctx, "/", 503, ms)
	})
}

func TestPanicFreesTheSlot(t *testing.T) {
	m := &flyhttp.Middleware{}
	defer func() {
		if v, s := recover(), m.Stats()[0]; v != "boom" || s.InFlight != 0 || s.Failed != 1 {
			t.Errorf("recovered %v with %+v", v, s)
		}
	}()
	serve(t.Context(), m.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("boom") })), "/")
}

func TestNoHijackerIsInvented(t *testing.T) {
	serve(t.Context(), new(flyhttp.Middleware).Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, ok := w.(http.Hijacker); ok {
			t.Error("a recorder became a Hijacker")
		}
	})), "/")
}

func TestBadMiddleware(t *testing.T) {
	for want, m := range map[string]*flyhttp.Middleware{
		"MaxWait is -1s":                 {MaxWait: -time.Second},
		"WithRetries means nothing here": {Options: []flyball.Option{flyball.WithRetries(1)}},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("recovered %q", got)
				}
			}()
			m.Wrap(http.NotFoundHandler())
		})
	}
}
