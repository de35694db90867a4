package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
	flygroup "github.com/flyball-go/flyball/errgroup"
	"github.com/flyball-go/flyball/flyhttp"
)

const programsUsage = `go run . programs [flags]

Runs the calls of a request handler, and a crawl of loopback hosts, with flyball
and with a pool of 32. It takes about a minute.`

func programsCommand(args []string) error {
	fs := newFlags(programsUsage)
	rows := chooseRows(fs, row{"fanout", compareFanOuts}, row{"handlers", compareHandlers}, row{"crawl", compareCrawls}, row{"cap", compareCapped})
	fs.parse(args)
	fmt.Println(platform())
	for _, r := range *rows {
		if err := r.run(); err != nil {
			return err
		}
	}
	return nil
}

// A looper runs task n times. The name keeps one experiment from learning from another.
type looper struct {
	name string
	loop func(name string, n int, task func(context.Context) error) error
}

var (
	byForEach = looper{"ForEach", func(name string, n int, task func(context.Context) error) error {
		each := func(ctx context.Context, _ struct{}) error { return task(ctx) }
		return flyball.ForEach(context.Background(), make([]struct{}, n), each, flyball.WithName(name))
	}}
	byErrgroup = looper{"flyball/errgroup", func(name string, n int, task func(context.Context) error) error {
		g, ctx := flygroup.WithContext(context.Background())
		g.SetOptions(flyball.WithName(name))
		for range n {
			g.Go(func() error { return task(ctx) })
		}
		return g.Wait()
	}}
	byPool = looper{"pool of 32", func(_ string, n int, task func(context.Context) error) error {
		g, ctx := errgroup.WithContext(context.Background())
		g.SetLimit(guessedPool)
		for range n {
			g.Go(func() error { return task(ctx) })
		}
		return g.Wait()
	}}
	loopers = []looper{byForEach, byErrgroup, byPool}
)

func compareFanOuts() error {
	const trip, warmUp, requests = 20 * time.Millisecond, 4, 20
	wait := func(context.Context) error { time.Sleep(trip); return nil }
	t := table{{"calls in a request", "contender", "round trips, first request", "later requests"}}
	for _, n := range []int{3, 24, 200} {
		for _, l := range loopers {
			var trips []float64
			for range warmUp + requests {
				began := time.Now()
				if err := l.loop(fmt.Sprint("fan-out of ", n), n, wait); err != nil {
					return err
				}
				trips = append(trips, float64(time.Since(began))/float64(trip))
			}
			t.add(fmt.Sprint(n), l.name, twoPlaces(trips[0]), twoPlaces(mean(trips[warmUp:])))
		}
	}
	t.print("A handler that fans out")
	return nil
}

func compareHandlers() error {
	const handlers, loops, items, knee, base = 16, 2, 200, 40, 10 * time.Millisecond
	t := table{{"contender", "rate ÷ capacity"}}
	for _, l := range loopers {
		var inFlight atomic.Int64
		call := func(context.Context) error {
			defer inFlight.Add(-1)
			over := max(float64(inFlight.Add(1))/knee, 1)
			time.Sleep(time.Duration(float64(base) * over * (1 + (over-1)/4)))
			return nil
		}
		began := time.Now()
		var g errgroup.Group
		for range handlers {
			g.Go(func() (err error) {
				for range loops {
					err = errors.Join(err, l.loop("handlers", items, call))
				}
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return err
		}
		t.add(l.name, twoPlaces(handlers*loops*items*base.Seconds()/knee/time.Since(began).Seconds()))
	}
	t.print("Sixteen handlers on a server that thrashes")
	return nil
}

const (
	crawlHosts, crawlPages, hostWorkers = 10, 400, 8

	pageTime     = 30 * time.Millisecond
	crawlTimeout = 8 * time.Second
)

// A sickness is how the first host of a crawl answers, if not as the others do.
type sickness struct {
	name   string
	answer http.HandlerFunc
}

func compareCrawls() error {
	t := table{{"first host", "contender", "healthy pages fetched", "pace ÷ the hosts' capacity"}}
	for _, s := range []sickness{
		{"healthy", nil},
		{"hangs", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"answers 503", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
	} {
		for _, tuned := range []bool{true, false} {
			fetched, pace := s.crawl(tuned)
			name := byPool.name
			if tuned {
				name = "Group and flyhttp"
			}
			t.add(s.name, name, fmt.Sprint(fetched), twoPlaces(pace))
		}
	}
	t.print("A crawl")
	return nil
}

func newHost() *httptest.Server {
	workers := make(chan struct{}, hostWorkers)
	return httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		workers <- struct{}{}
		time.Sleep(pageTime)
		<-workers
	}))
}

// crawl takes the hosts' pages in turn, until the healthy ones are all fetched or the time is up.
func (s sickness) crawl(tuned bool) (fetched int64, pace float64) {
	var hosts []*httptest.Server
	if s.answer != nil {
		hosts = append(hosts, httptest.NewServer(s.answer))
	}
	healthy := int64(crawlHosts - len(hosts))
	for range healthy {
		hosts = append(hosts, newHost())
	}
	for _, h := range hosts {
		defer h.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), crawlTimeout)
	defer cancel()

	client, began := plainClient(), time.Now()
	var pages atomic.Int64
	took := sync.OnceValue(func() time.Duration { return time.Since(began) })
	fetch := func(ctx context.Context, page int) {
		status, _ := get(ctx, client, hosts[page%crawlHosts].URL)
		if status == http.StatusOK && pages.Add(1) == healthy*crawlPages {
			took()
			cancel()
		}
	}
	if tuned {
		client.Transport = &flyhttp.Transport{Base: client.Transport}
		g := flyball.NewGroup(ctx)
		for page := range crawlHosts * crawlPages {
			g.Go(ctx, func(ctx context.Context) error { fetch(ctx, page); return nil })
		}
		_ = g.Wait() // only the cancellation can fail it
	} else {
		var next atomic.Int64
		_ = byPool.loop("", crawlHosts*crawlPages, func(context.Context) error { fetch(ctx, int(next.Add(1))); return nil })
	}
	return pages.Load(), float64(pages.Load()) / took().Seconds() * pageTime.Seconds() / float64(healthy*hostWorkers)
}
