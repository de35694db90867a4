package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// How long a client waits for an answer.
const (
	clientTimeout = 2 * time.Second
	roomyTimeout  = 10 * time.Second
)

var errTooBusy = errors.New("the request was shed")

// A shedSender asks a server for so much work.
type shedSender func(ctx context.Context, work time.Duration) error

func plainClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1 << 14}, Timeout: clientTimeout}
}

// closedLoop is keepBusy for GETs of a URL.
func closedLoop(url string, n int, length time.Duration) (rate float64, took []float64) {
	client := plainClient()
	defer client.CloseIdleConnections()
	return keepBusy(func(ctx context.Context, _ time.Duration) error {
		code, _ := get(ctx, client, url)
		return httpOutcome(code)
	}, n, length, shedShape{}.work)
}

// keepBusy keeps n requests going, and returns the successes a second and the
// seconds that each took.
func keepBusy(send shedSender, n int, length time.Duration, work func(*rand.Rand, time.Duration) time.Duration) (rate float64, took []float64) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	ctx, cancel := context.WithTimeout(context.Background(), length+roomyTimeout)
	defer cancel()
	start := time.Now()
	for i := range n {
		wg.Go(func() {
			draw := rand.New(rand.NewPCG(2, uint64(i)))
			var mine []float64
			for sent := time.Now(); sent.Sub(start) < length; sent = time.Now() {
				if send(ctx, work(draw, 0)) == nil {
					mine = append(mine, time.Since(sent).Seconds())
				}
			}
			mu.Lock()
			defer mu.Unlock()
			rate += float64(len(mine)) / time.Since(start).Seconds()
			took = append(took, mine...)
		})
	}
	wg.Wait()
	return rate, took
}

// An arrival is one request of an open loop. It is timed from when it was due, so
// a late sender hides nothing.
type arrival struct {
	due, work, answered time.Duration
	err                 error
}

// arrivals come at random, at a mean rate. They are the same for every limiter.
func (s shedShape) arrivals(rate float64, from, to time.Duration) (all []arrival) {
	draw := rand.New(rand.NewPCG(1, uint64(from)))
	for due := from; due < to && rate > 0; due += time.Duration(draw.ExpFloat64() / rate * float64(time.Second)) {
		all = append(all, arrival{due: due, work: s.work(draw, due)})
	}
	return all
}

// openLoop sends each request when it is due, whatever has become of the others.
func openLoop(send shedSender, arrivals []arrival, timeout time.Duration) {
	var wg sync.WaitGroup
	start := time.Now()
	for i := range arrivals {
		a := &arrivals[i]
		time.Sleep(a.due - time.Since(start))
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			a.err = send(ctx, a.work)
			a.answered = time.Since(start)
		})
	}
	wg.Wait()
}
