package flyhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

func TestBrokenURLsSlowNoOthers(t *testing.T) {
	// run returns when the last healthy URL was fetched, if those that end in broken are refused.
	run := func(method, url, broken string, status int, headers ...string) (seconds float64) {
		synctest.Test(t, func(t *testing.T) {
			healthy := pool(30)
			var next, last atomic.Int64
			start := time.Now()
			tr := over(func(r *http.Request) (*http.Response, error) {
				if strings.HasSuffix(r.URL.String(), broken) {
					time.Sleep(ms)
					return reply(status, "", headers...)
				}
				defer func() { last.Store(int64(time.Since(start))) }()
				return healthy(r)
			})
			_ = flyball.ForEach(t.Context(), make([]int, 1500), func(ctx context.Context, _ int) error {
				_, _, _ = do(tr, request(ctx, method, fmt.Sprint(url, next.Add(1)), nil))
				return nil
			}, flyball.WithLimiter(flyball.NewLimiter()))
			seconds = time.Duration(last.Load()).Seconds()
		})
		return seconds
	}
	healthy := run("GET", "http://a/", "none", 0)
	shares := []float64{
		healthy / run("GET", "http://a/", "07", 503),
		healthy / run("GET", "http://a/item?id=", "07", 503, "Retry-After", "1"),
		healthy / run("POST", "http://a/", "07", 503),
		healthy / run("GET", "http://a/", "07", 429),
	}
	t.Logf("shares of the healthy pace: %.2f", shares)
	// The search for the limit alone moves a run this short by a tenth or so.
	if slices.Sort(shares); shares[1] < 0.85 || shares[0] < 0.7 {
		t.Fail()
	}
}

func TestPausedHostHoldsUpNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var next, last atomic.Int64
		tr := over(func(r *http.Request) (*http.Response, error) {
			if r.Host == "paused" && time.Since(start) < 20*time.Second {
				return reply(429, "", "Retry-After", "20")
			}
			time.Sleep(latency)
			if r.Host == "well" {
				last.Store(int64(time.Since(start)))
			}
			return reply(200, "")
		})
		err := flyball.ForEach(t.Context(), make([]int, 600), func(ctx context.Context, _ int) error {
			_, _, err := get(ctx, tr, []string{"http://paused/", "http://well/"}[next.Add(1)%2])
			return err
		}, flyball.WithLimiter(flyball.NewLimiter()))
		if took := time.Duration(last.Load()); err != nil || took > time.Second {
			t.Errorf("the other host's calls took %v, with error %v", took, err)
		}
	})
}

// warm makes a few quick calls, which leave the limit low.
func warm(t *testing.T, rt http.RoundTripper, calls int) {
	for range calls {
		if _, _, err := get(t.Context(), rt, "http://a/quick"); err != nil {
			t.Error(err)
		}
	}
}

func TestLongPollsHoldUpNoQuickCalls(t *testing.T) {
	const quick = 5 * ms
	for _, c := range []struct {
		polls, warmUp int
		url           string
		lead          time.Duration // that the polls have
	}{
		{20, 0, "http://a/poll?%d", ms},
		{20, 0, "http://a/poll?%d", time.Second},
		{20, 50, "http://a/poll?%d", ms},
		{20, 0, "http://a/poll/%d", time.Second},
		{20, 50, "http://a/poll/%d", 50 * ms},
		{200, 50, "http://a/poll?%d", ms},
	} {
		bubble(t, fmt.Sprint(c), func(t *testing.T) {
			tr := over(func(r *http.Request) (*http.Response, error) {
				wait := quick
				if strings.HasPrefix(r.URL.Path, "/poll") {
					wait = 3 * time.Second
				}
				time.Sleep(wait)
				return reply(200, "")
			})
			warm(t, tr, c.warmUp)
			polling, stop := context.WithCancel(t.Context())
			var polls, calls sync.WaitGroup
			for i := range c.polls {
				polls.Go(func() {
					for polling.Err() == nil {
						_, _, _ = get(polling, tr, fmt.Sprintf(c.url, i))
					}
				})
			}
			time.Sleep(c.lead)
			took := make([]time.Duration, 400)
			for i := range took {
				calls.Go(func() {
					ctx, cancel := context.WithTimeout(t.Context(), time.Second)
					defer cancel()
					start := time.Now()
					if _, _, err := get(ctx, tr, "http://a/quick"); err != nil {
						t.Error(err)
					}
					took[i] = time.Since(start)
				})
				time.Sleep(20 * ms)
			}
			calls.Wait()
			stop()
			polls.Wait()
			slices.Sort(took)
			t.Logf("p99 is %v, and the slowest %v", took[len(took)*99/100], slices.Max(took))
			if took[len(took)*99/100] > 3*quick {
				t.Fail()
			}
		})
	}
}

func TestHandlerCallsItsOwnHost(t *testing.T) {
	for _, c := range []struct {
		calls, warmUp int
		outer         string
	}{{30, 0, "/outer?%d"}, {30, 50, "/outer?%d"}, {30, 0, "/outer/%d"}, {30, 50, "/outer/%d"}, {100, 0, "/outer?%d"}} {
		bubble(t, fmt.Sprint(c), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			var rt http.RoundTripper
			rt = over(func(r *http.Request) (*http.Response, error) {
				time.Sleep(5 * ms)
				if strings.HasPrefix(r.URL.Path, "/outer") {
					if _, _, err := get(ctx, rt, "http://a/inner"); err != nil {
						return nil, err
					}
				}
				return reply(200, "")
			})
			warm(t, rt, c.warmUp)
			start := time.Now()
			var wg sync.WaitGroup
			for i := range c.calls {
				wg.Go(func() {
					if _, _, err := get(ctx, rt, "http://a"+fmt.Sprintf(c.outer, i)); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			t.Log(time.Since(start))
		})
	}
}

func TestOverdueCallsCountTowardsTheMaximum(t *testing.T) {
	bubble(t, "WithMax", func(t *testing.T) {
		var inFlight atomic.Int64
		tr := over(func(r *http.Request) (*http.Response, error) {
			defer inFlight.Add(-1)
			if n := inFlight.Add(1); n > 4 {
				t.Errorf("%d in flight", n)
			}
			time.Sleep(map[string]time.Duration{"/quick": ms, "/poll": time.Second}[r.URL.Path])
			return reply(200, "")
		}, flyball.WithMax(4))
		warm(t, tr, 20)
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() { _, _, _ = get(t.Context(), tr, "http://a/poll") })
		}
		time.Sleep(ms)
		warm(t, tr, 20)
		wg.Wait()
	})
}

func TestUnreadBodiesHoldNoSlot(t *testing.T) {
	for _, length := range []int64{-1, 5} {
		bubble(t, fmt.Sprint("length ", length), func(t *testing.T) {
			tr := over(func(*http.Request) (*http.Response, error) {
				time.Sleep(5 * ms)
				resp, err := reply(200, "small")
				resp.ContentLength = length
				return resp, err
			})
			start := time.Now()
			var last *http.Response
			for range 100 {
				last, _ = tr.RoundTrip(request(t.Context(), "GET", "http://a/", nil)) //nolint:bodyclose // which is the point
			}
			if took := time.Since(start); took > 100*5*ms {
				t.Errorf("100 calls took %v", took)
			}
			time.Sleep(time.Second)
			if _, body, err := do(base(func(*http.Request) (*http.Response, error) { return last, nil }), nil); body != "small" {
				t.Errorf("a body that was read late gave %q, %v", body, err)
			}
		})
	}
}
