package flyhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

const latency = 20 * ms

// pool queues what it has no worker for.
func pool(workers int) base {
	busy := make(chan struct{}, workers)
	return func(*http.Request) (*http.Response, error) {
		busy <- struct{}{}
		time.Sleep(latency)
		<-busy
		return reply(200, "")
	}
}

// connLimit refuses what it has no worker for.
func connLimit(workers int) base {
	busy := make(chan struct{}, workers)
	return func(*http.Request) (*http.Response, error) {
		select {
		case busy <- struct{}{}:
		default:
			time.Sleep(ms)
			return reply(503, "")
		}
		time.Sleep(latency)
		<-busy
		return reply(200, "")
	}
}

// quota serves a request every gap, and so many early.
func quota(gap time.Duration, burst int) base {
	var mu sync.Mutex
	var next time.Time
	return func(*http.Request) (*http.Response, error) {
		mu.Lock()
		if now := time.Now(); next.Before(now) {
			next = now
		}
		ok := time.Until(next) <= time.Duration(burst)*gap
		if ok {
			next = next.Add(gap)
		}
		mu.Unlock()
		if !ok {
			time.Sleep(ms / 10)
			return reply(429, "")
		}
		time.Sleep(latency)
		return reply(200, "")
	}
}

// fetchAll returns the requests served a second.
func fetchAll(t *testing.T, rt http.RoundTripper, url string, n int, opts ...flyball.Option) float64 {
	start := time.Now()
	err := flyball.ForEach(t.Context(), make([]int, n), func(ctx context.Context, _ int) error {
		if status, _, err := get(ctx, rt, url); status != 200 {
			return fmt.Errorf("status %d, error %w", status, err)
		}
		return nil
	}, opts...)
	if err != nil {
		t.Error(err)
	}
	return float64(n) / time.Since(start).Seconds()
}

func TestUnderALoop(t *testing.T) {
	for _, c := range []struct {
		name   string
		server func() base
		rate   float64
	}{
		{"pool", func() base { return pool(100) }, 5000},
		{"connections", func() base { return connLimit(30) }, 1500},
		{"quota", func() base { return quota(2*ms, 20) }, 500},
		{"strict quota", func() base { return quota(10*ms, 0) }, 100},
	} {
		bubble(t, c.name, func(t *testing.T) {
			const n = 5000
			tr := over(c.server())
			share := fetchAll(t, tr, "http://a/", n) / c.rate
			if refused := tr.Stats()[0].Refused; share < 0.75 || refused > n/25 {
				t.Errorf("got %.2f of the server's rate from cold, with %d refused", share, refused)
			}
		})
	}
}

func TestSickHostSlowsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		healthy := pool(10)
		tr := over(func(r *http.Request) (*http.Response, error) {
			if r.Host == "sick" {
				return reply(503, "", "Retry-After", "30")
			}
			return healthy(r)
		})
		var wg sync.WaitGroup
		ctx, cancel := context.WithCancel(t.Context())
		for range 100 {
			wg.Go(func() { _, _, _ = get(ctx, tr, "http://sick/") })
		}
		if rate := fetchAll(t, tr, "http://well/", 1000); rate < 400 {
			t.Errorf("%.0f a second, of 500", rate)
		}
		cancel()
		wg.Wait()
	})
}
