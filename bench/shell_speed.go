package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

func (s *shellStudy) trivial() error {
	parallel := tool{"parallel", []string{"parallel", "--will-cite"}}
	return s.against("2,000 × true", repeated(2000, "x", "true"), 1.1, fixedXargs(4), parallel)
}

func (s *shellStudy) sleep() error {
	return s.against("1,000 × sleep 0.2", repeated(1000, "0.2", "sleep"), 0.75, fixedXargs(64))
}

// against holds the verbs to a multiple of the first peer's time.
func (s *shellStudy) against(title string, j shellJob, target float64, peers ...tool) error {
	ratios, err := s.compare(title, j, peers...)
	for i, r := range ratios {
		s.atMost(title, s.verbs()[i].name+": time ÷ "+peers[0].name, r, target)
	}
	return err
}

// gzip compresses the larger files of the Go source tree, so that it is gzip that is timed and not exec.
func (s *shellStudy) gzip() error {
	const least, most = 48 << 10, 1 << 20
	files, err := workload.Tree()
	if err != nil {
		return err
	}
	j, n := shellJob{command: []string{"gzip", "-c"}}, 0
	for _, file := range files {
		// Reading it also fills the page cache. xargs would split the other names.
		if b, err := os.ReadFile(file); err == nil && len(b) >= least && len(b) <= most && !strings.ContainsAny(file, " '\"\\") {
			j.input, n = append(j.input, file+"\n"...), n+1
		}
	}
	cores := runtime.NumCPU()
	return s.againstBestXargs(fmt.Sprintf("gzip of %d files", n), j, 0.95, max(cores/2, 1), cores, cores*3/2, 2*cores, 4*cores, 8*cores)
}

// thrashingServer starts one that is slow enough to be curl's bottleneck even on two cores.
func thrashingServer() (workload.Params, *httptest.Server, error) {
	p := workload.Params{Family: workload.Thrash, Seed: 1, K: 8, Service: 160 * time.Millisecond, Jitter: true, Power: 0.5}
	serve, err := workload.New(p, workload.Env{})
	if err != nil {
		return p, nil, err
	}
	return p, httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { _ = serve() })), nil
}

func (s *shellStudy) curl() error {
	p, server, err := thrashingServer()
	if err != nil {
		return err
	}
	defer server.Close()
	j := repeated(280, server.URL, "curl", "-q", "-sSf", "--noproxy", "127.0.0.1")
	return s.againstBestXargs(fmt.Sprintf("280 × curl of a server that thrashes (%v)", p), j, 0.85, p.K-1, p.K, p.K+1, p.K+2, p.K+4)
}

// againstBestXargs holds the verbs to a share of the speed of the best of some fixed
// limits. That one is run again, since it may have won by luck.
func (s *shellStudy) againstBestXargs(title string, j shellJob, target float64, limits ...int) error {
	var best tool
	var least time.Duration
	for _, t := range collect(limits, fixedXargs) {
		began := time.Now()
		if err := j.under(t).Run(); err != nil {
			return fmt.Errorf("%s: %s: %w", title, t.name, err)
		}
		took := time.Since(began)
		log.Printf("%s: %s took %.2f s", title, t.name, took.Seconds())
		if least == 0 || took < least {
			best, least = t, took
		}
	}
	ratios, err := s.compare(title, j, best)
	for i, r := range ratios {
		s.atLeast(j.command[0], s.verbs()[i].name+": speed ÷ "+best.name, 1/r, target)
	}
	return err
}
