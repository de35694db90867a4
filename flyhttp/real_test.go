package flyhttp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
)

func TestConnectionsAreKept(t *testing.T) {
	const n = 20
	var opened atomic.Int64
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, "ok")
	}))
	server.Config.ConnState = func(_ net.Conn, s http.ConnState) {
		if s == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	tr := &flyhttp.Transport{Options: []flyball.Option{flyball.WithMin(n)}}
	defer tr.CloseIdleConnections()
	wave := func(want int64) {
		t.Helper()
		var wg sync.WaitGroup
		arrived.Add(n)
		for range n {
			wg.Go(func() { _, _, _ = get(t.Context(), tr, server.URL) })
		}
		wg.Wait()
		if opened.Load() != want {
			t.Errorf("%d connections so far, want %d", opened.Load(), want)
		}
	}
	wave(n)
	wave(n)
	(&http.Client{Transport: tr}).CloseIdleConnections()
	wave(2 * n)
}

// Both ends have one slot, which a stream that kept it would deny to the next.
func TestStreamsThroughBothEnds(t *testing.T) {
	one := []flyball.Option{flyball.WithMax(1)}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	mux := http.NewServeMux()
	mux.HandleFunc("/events", func(w http.ResponseWriter, _ *http.Request) {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Hour)); err != nil {
			t.Error(err)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data")
		w.(http.Flusher).Flush()
		<-ctx.Done()
	})
	mux.HandleFunc("/upgrade", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := w.(http.Hijacker).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, conn)
	})
	server := httptest.NewServer((&flyhttp.Middleware{Options: one}).Wrap(mux))
	defer server.Close()
	defer cancel()
	tr := &flyhttp.Transport{Options: one}
	for _, path := range []string{"/events", "/upgrade", "/events"} {
		resp, err := tr.RoundTrip(request(ctx, "GET", server.URL+path, nil))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if path == "/upgrade" {
			fmt.Fprint(resp.Body.(io.Writer), "data")
		}
		if got, err := io.ReadAll(io.LimitReader(resp.Body, 4)); string(got) != "data" {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
}
