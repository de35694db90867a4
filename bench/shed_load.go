package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// clientTimeout is how long a client waits for an answer.
const clientTimeout = 2 * time.Second

func plainClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1 << 14}, Timeout: clientTimeout}
}

// closedLoop keeps n requests going, and returns the successes a second and the
// seconds that each took.
func closedLoop(url string, n int, length time.Duration) (rate float64, took []float64) {
	client := plainClient()
	defer client.CloseIdleConnections()
	var mu sync.Mutex
	var wg sync.WaitGroup
	start := time.Now()
	for range n {
		wg.Go(func() {
			var mine []float64
			for sent := time.Now(); sent.Sub(start) < length; sent = time.Now() {
				if status, _ := get(context.Background(), client, url); status == http.StatusOK {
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
	due, answered time.Duration
	status        int
}

// openLoop sends requests at random at a mean rate, whatever becomes of them.
func openLoop(url string, rate float64, length time.Duration) []arrival {
	client := plainClient()
	defer client.CloseIdleConnections()
	var arrivals []arrival
	draw := rand.New(rand.NewPCG(1, 1))
	for due := time.Duration(0); due < length; due += time.Duration(draw.ExpFloat64() / rate * float64(time.Second)) {
		arrivals = append(arrivals, arrival{due: due})
	}
	var wg sync.WaitGroup
	start := time.Now()
	for i := range arrivals {
		a := &arrivals[i]
		time.Sleep(a.due - time.Since(start))
		wg.Go(func() {
			a.status, _ = get(context.Background(), client, url)
			a.answered = time.Since(start)
		})
	}
	wg.Wait()
	return arrivals
}

// served returns the successes a second between two times, and the seconds that each took.
func served(arrivals []arrival, from, to time.Duration) (rate float64, took []float64) {
	for _, a := range arrivals {
		if a.status == http.StatusOK && a.answered >= from && a.answered < to {
			took = append(took, (a.answered - a.due).Seconds())
		}
	}
	return float64(len(took)) / (to - from).Seconds(), took
}
