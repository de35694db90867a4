package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/internal/nginx"
	"github.com/flyball-go/flyball/flyhttp"
)

const nginxUsage = `go run . nginx [flags]

Fetches a list of URLs through a real nginx that limits connections or requests a
second, with flyball.ForEach over a flyhttp.Transport, both from cold and with no
options. It needs nginx, and takes under two minutes.`

// nginxDelay is how long the server behind nginx takes over a request.
const nginxDelay = 20 * time.Millisecond

// An nginxCase allows either conns at once or rate a second.
type nginxCase struct {
	name, limits string
	conns, rate  int
}

var nginxCases = []nginxCase{
	{name: "conn8", limits: "limit_conn conns 8;", conns: 8},
	{name: "conn50", limits: "limit_conn conns 50;", conns: 50},
	{name: "req", limits: "limit_req zone=rate burst=20 nodelay; limit_req_status 429;", rate: 500},
	{name: "req-queue", limits: "limit_req zone=rate burst=20;", rate: 500},
	{name: "req-strict", limits: "limit_req zone=rate;", rate: 100},
}

func nginxCommand(args []string) error {
	fs := newFlags(nginxUsage)
	cases := choose(fs, "only", "cases to run", nginxCases, func(c nginxCase) string { return c.name })
	length := fs.duration("time", 20*time.Second, time.Second, time.Hour, "how long each list would take at the allowed rate")
	fs.parse(args)
	t := &table{{"case", "nginx", "allowed", "URLs", "share of allowed", "refused", "lost", "met"}}
	for _, c := range *cases {
		log.Print(c.name)
		if err := c.run(t, *length); err != nil {
			return err
		}
	}
	fmt.Printf("%s. Target: 0.9 of the allowed rate, under 2%% refused, no URL lost.\n\n%v", platform(), t)
	return nil
}

func (c nginxCase) run(t *table, length time.Duration) error {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(nginxDelay)
		fmt.Fprint(w, r.URL.Path)
	}))
	defer backend.Close()
	server, err := nginx.Start(backend.Listener.Addr().String(), c.limits, max(c.rate, 1))
	if err != nil {
		return err
	}
	defer server.Close()

	allowed := float64(c.rate)
	if c.conns > 0 { // what a client that knew the number would get
		allowed, _ = closedLoop(server.URL+"/", c.conns, 2*time.Second)
	}
	paths := make([]string, int(allowed*length.Seconds()))
	for i := range paths {
		paths[i] = fmt.Sprint("/", i)
	}
	transport := &flyhttp.Transport{}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport}
	var lost atomic.Int64
	start := time.Now()
	err = flyball.ForEach(context.Background(), paths, func(ctx context.Context, path string) error {
		if status, body := get(ctx, client, server.URL+path); status != http.StatusOK || body != path {
			lost.Add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	share := float64(len(paths)-int(lost.Load())) / time.Since(start).Seconds() / allowed
	s := transport.Stats()[0]
	refused := ratio(float64(s.Refused), float64(s.Refused+s.Succeeded+s.Failed))
	t.add(c.name, "`"+c.limits+"`", number("%.0f/s", allowed), fmt.Sprint(len(paths)), twoPlaces(share),
		number("%.1f%%", 100*refused), fmt.Sprint(lost.Load()), yesOrNo(share >= 0.9 && refused < 0.02 && lost.Load() == 0))
	return nil
}

// get returns a status of 0 for an error.
func get(ctx context.Context, client *http.Client, url string) (status int, body string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, ""
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, ""
	}
	return resp.StatusCode, string(text)
}
