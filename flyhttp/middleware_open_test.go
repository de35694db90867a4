package flyhttp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
)

func sleeper(each time.Duration) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { time.Sleep(each) }
}

func TestSlowRequestsAreNotOverload(t *testing.T) {
	bubble(t, "half become slow", func(t *testing.T) {
		var n atomic.Int64
		h := new(flyhttp.Middleware).Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			if i := n.Add(1); i > 200 && i%2 == 0 {
				time.Sleep(2*time.Second - 5*ms)
			}
			time.Sleep(5 * ms)
		}))
		if served, _ := offer(t, h, "/", 1000, 10*ms); len(served) != 1000 || served[599] != 5*ms || served[999] != 2*time.Second {
			t.Errorf("served %d, some of them late", len(served))
		}
	})
	bubble(t, "cold", func(t *testing.T) {
		served, _ := offer(t, new(flyhttp.Middleware).Wrap(sleeper(3*time.Second)), "/", 300, time.Second/30)
		if len(served) != 300 || served[299] != 3*time.Second {
			t.Errorf("served %d, some of them late", len(served))
		}
	})
}

func TestOverloadedRouteHoldsUpNoOther(t *testing.T) {
	mux := func(slow, quick string) http.Handler {
		mux := http.NewServeMux()
		mux.Handle(slow, workers(4, 100*ms))
		mux.Handle(quick, sleeper(5*ms))
		return mux
	}
	for name, c := range map[string]struct {
		handler     func() http.Handler
		slow, quick string
	}{
		"patterns": {func() http.Handler { return mux("/a/b/c/{name}/report", "/a/b/c/{name}") }, "/a/b/c/ann/report", "/a/b/c/bob"},
		"paths":    {func() http.Handler { return http.StripPrefix("/v1", mux("/7/report", "/8/name")) }, "/v1/7/report", "/v1/8/name"},
	} {
		bubble(t, name, func(t *testing.T) {
			h := new(flyhttp.Middleware).Wrap(c.handler())
			var wg sync.WaitGroup
			wg.Go(func() {
				if served, shed := offer(t, h, c.slow, 600, 100*ms/12); len(served) < 180 || len(shed) < 300 {
					t.Errorf("served %d and shed %d on the slow route", len(served), len(shed))
				}
			})
			if served, _ := offer(t, h, c.quick, 500, 10*ms); len(served) != 500 || served[499] != 5*ms {
				t.Errorf("served %d on the quick route, some of them late", len(served))
			}
			wg.Wait()
		})
	}
}

// oneAtATime serves h with a limit of 1, which is taken until free is called.
func oneAtATime(t *testing.T, h http.HandlerFunc) (m *flyhttp.Middleware, server *httptest.Server, free func()) {
	m = &flyhttp.Middleware{MaxWait: time.Hour, Options: []flyball.Option{flyball.WithMax(1)}}
	server = httptest.NewServer(m.Wrap(h))
	t.Cleanup(server.Close)
	ctx, free := context.WithCancel(t.Context())
	go serve(ctx, m.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ctx.Done() })), "/")
	awaitWaiting(t, m, 0)
	return m, server, free
}

func awaitWaiting(t *testing.T, m *flyhttp.Middleware, waiting int) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(ms) {
		s := m.Stats()[0]
		if s.InFlight == 1 && s.Waiting == waiting {
			return
		}
		if time.Since(start) > 20*time.Second {
			t.Fatalf("got %+v, want one in flight and %d waiting", s, waiting)
		}
	}
}

func TestPostWhoseClientHasGoneDoesNotRun(t *testing.T) {
	m, server, free := oneAtATime(t, func(http.ResponseWriter, *http.Request) { t.Error("the handler ran") })
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\nbody")
	awaitWaiting(t, m, 1)
	conn.Close()
	awaitWaiting(t, m, 0)
	free()
}

func TestBodyIsWholeAfterAWait(t *testing.T) {
	for _, size := range []int{1, 1 << 20, 1<<20 + 1} {
		m, server, free := oneAtATime(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		})
		var wg sync.WaitGroup
		wg.Go(func() {
			sent := strings.Repeat("abc", size)[:size]
			status, got, err := do(server.Client().Transport, request(t.Context(), "POST", server.URL, strings.NewReader(sent)))
			if status != 200 || got != sent {
				t.Errorf("got %d with %d bytes of %d, error %v", status, len(got), size, err)
			}
		})
		awaitWaiting(t, m, 1)
		free()
		wg.Wait()
	}
}

func TestBrokenBodyIsReportedAfterAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&flyhttp.Middleware{Options: []flyball.Option{flyball.WithMax(1)}}).Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(ms)
			if r.Body != nil {
				body, err := io.ReadAll(r.Body)
				fmt.Fprintf(w, "%s, %v", body, err)
			}
		}))
		go serve(t.Context(), h, "/")
		synctest.Wait()
		w := httptest.NewRecorder()
		http.MaxBytesHandler(h, 2).ServeHTTP(w, request(t.Context(), "POST", "/", strings.NewReader("body")))
		if got := w.Body.String(); got != "bo, http: request body too large" {
			t.Errorf("got %q", got)
		}
	})
}

func TestCloseNotify(t *testing.T) {
	told := make(chan bool, 1)
	server := httptest.NewServer(new(flyhttp.Middleware).Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		gone := w.(interface{ CloseNotify() <-chan bool }).CloseNotify()
		w.(http.Flusher).Flush()
		select {
		case <-gone:
			told <- true
		case <-time.After(20 * time.Second):
			told <- false
		}
	})))
	defer server.Close()
	resp, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if !<-told {
		t.Error("the handler was not told that its client had gone")
	}
}

func BenchmarkOpenMiddleware(b *testing.B) {
	h := new(flyhttp.Middleware).Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	w, r := httptest.NewRecorder(), request(b.Context(), "GET", "/users/17/orders", nil)
	b.ReportAllocs()
	for b.Loop() {
		h.ServeHTTP(w, r)
	}
}
