package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"

	"github.com/flyball-go/flyball/bench/workload"
	"github.com/flyball-go/flyball/flyhttp"
)

const (
	shedChildName = "shed-child"

	// evenPath always takes the mean time, so that capacity can be measured without noise.
	evenPath = "/even"
)

// A shedShape is a server that has so many workers. With none, it computes on one core.
type shedShape struct {
	name    string
	workers int
	mean    time.Duration
	uneven  bool // times are exponential
}

var shedShapes = []shedShape{
	{name: "pool", workers: 8, mean: 20 * time.Millisecond},
	{name: "quick", workers: 2, mean: 4 * time.Millisecond},
	{name: "uneven", workers: 24, mean: 50 * time.Millisecond, uneven: true},
	{name: "cpu", mean: 10 * time.Millisecond},
}

// handler does no work for a client that has gone.
func (s shedShape) handler(hashRate float64) http.HandlerFunc {
	if s.workers == 0 {
		runtime.GOMAXPROCS(1) // the load needs a core too
		return func(_ http.ResponseWriter, r *http.Request) {
			if r.Context().Err() == nil {
				workload.Burn(s.mean, hashRate)
			}
		}
	}
	workers := make(chan struct{}, s.workers)
	return func(_ http.ResponseWriter, r *http.Request) {
		select {
		case workers <- struct{}{}:
		case <-r.Context().Done():
			return
		}
		scale := 1.0
		if s.uneven && r.URL.Path != evenPath {
			scale = rand.ExpFloat64()
		}
		time.Sleep(time.Duration(scale * float64(s.mean)))
		<-workers
	}
}

var shedGuards = map[string]func(http.Handler) http.Handler{
	"flyball":     new(flyhttp.Middleware).Wrap,
	"failsafe-go": failsafeGuard,
	"none":        func(h http.Handler) http.Handler { return h },
}

// failsafeGuard runs on its defaults, which shed at once when the limit is full.
func failsafeGuard(next http.Handler) http.Handler {
	l := adaptivelimiter.NewWithDefaults[struct{}]()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		permit, ok := l.TryAcquirePermit()
		if !ok {
			http.Error(w, "overloaded", http.StatusServiceUnavailable)
			return
		}
		defer permit.Record()
		next.ServeHTTP(w, r)
	})
}

// serve calls load with the URL of a new server, in a process of its own.
func (s shedShape) serve(guard string, hashRate float64, load func(url string)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	cmd := exec.CommandContext(ctx, self, shedChildName, s.name, guard, fmt.Sprint(hashRate))
	cmd.Stderr = os.Stderr
	if _, err := cmd.StdinPipe(); err != nil { // it ends when this closes, should we crash
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	url, err := bufio.NewReader(out).ReadString('\n')
	if err == nil {
		load(strings.TrimSpace(url))
	}
	kill()
	_ = cmd.Wait() // it was killed
	return err
}

func shedChild(args []string) error {
	if len(args) != 3 {
		return fmt.Errorf("%s is for shed to run", shedChildName)
	}
	shape := slices.IndexFunc(shedShapes, func(s shedShape) bool { return s.name == args[0] })
	hashRate, err := strconv.ParseFloat(args[2], 64)
	if shape < 0 || shedGuards[args[1]] == nil || err != nil {
		return fmt.Errorf("%s is for shed to run", shedChildName)
	}
	server := httptest.NewServer(shedGuards[args[1]](shedShapes[shape].handler(hashRate)))
	fmt.Println(server.URL)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
