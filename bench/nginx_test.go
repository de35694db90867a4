package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/flyball-go/flyball/bench/internal/nginx"
	"github.com/flyball-go/flyball/flyhttp"
)

func TestNginxLosesNoURL(t *testing.T) {
	for _, limits := range []string{"limit_conn conns 3;", "limit_req zone=rate burst=5 nodelay;"} {
		t.Run(limits, func(t *testing.T) {
			backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(10 * time.Millisecond)
				fmt.Fprint(w, r.URL.Path)
			}))
			defer backend.Close()
			server, err := nginx.Start(backend.Listener.Addr().String(), limits, 200)
			if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
				t.Skip("nginx is not installed")
			} else if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			tr := &flyhttp.Transport{}
			defer tr.CloseIdleConnections()
			var wg sync.WaitGroup
			for i := range 150 {
				wg.Go(func() {
					path := fmt.Sprint("/", i)
					if status, body, err := getThrough(t.Context(), tr, server.URL+path); status != 200 || body != path {
						t.Errorf("%s: %d %.20q, %v", path, status, body, err)
					}
				})
			}
			wg.Wait()
			t.Logf("%d attempts were refused", tr.Stats()[0].Refused)
		})
	}
}

func getThrough(ctx context.Context, tr http.RoundTripper, url string) (status int, body string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	resp, err := tr.RoundTrip(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), err
}
