package flyhttp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
	"github.com/flyball-go/flyball/internal/standin"
	"github.com/flyball-go/flyball/service"
)

// mostTasks bounds a test's loop, since thousands of waiting goroutines are slow under the race detector.
const mostTasks = 200

// even is work that costs one unit, and takes about so long.
func even(takes time.Duration) func(*http.Request) (float64, time.Duration) {
	return func(r *http.Request) (float64, time.Duration) {
		return 1, time.Duration(float64(takes) * (0.8 + 0.4*dice(r).Float64()))
	}
}

// model is work of 1 to 15 s that costs 1,000 tokens on average, and up to four times that.
func model(r *http.Request) (float64, time.Duration) {
	d := dice(r)
	x := d.Float64()
	return 250 + 3750*x*x*x*x, time.Second + time.Duration(d.Int64N(int64(14*time.Second)))
}

// steadyModel is model, in about the same time for each call.
func steadyModel(r *http.Request) (float64, time.Duration) {
	cost, _ := model(r)
	_, takes := even(8 * time.Second)(r)
	return cost, takes
}

func dice(r *http.Request) *rand.Rand {
	n, _ := strconv.ParseUint(r.Header.Get("Item"), 10, 64)
	return rand.New(rand.NewPCG(n, 1))
}

// send makes a call for an item, and reports whether it was served. A GET has a URL of its own.
func send(ctx context.Context, rt http.RoundTripper, method string, item int) bool {
	req := request(ctx, method, fmt.Sprint("http://api/items/", item), nil)
	if method == http.MethodPost {
		req = request(ctx, method, "http://api/items", strings.NewReader("{}"))
	}
	req.Header.Set("Item", strconv.Itoa(item))
	_, body, _ := do(rt, req)
	return body == `{"ok":true}`
}

// batch makes n calls in a loop, each with a timeout unless that is 0, and returns those that were lost.
func batch(t *testing.T, rt http.RoundTripper, method string, n int, timeout time.Duration) int {
	var next, lost atomic.Int64
	err := flyball.ForEach(t.Context(), make([]int, n), func(ctx context.Context, _ int) error {
		if timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		if !send(ctx, rt, method, int(next.Add(1))) {
			lost.Add(1)
		}
		return nil
	}, flyball.WithLimiter(flyball.NewLimiter()), flyball.WithMax(mostTasks)) // so that no case learns from another
	if err != nil {
		t.Error(err)
	}
	return int(lost.Load())
}

// logged returns what the standard logger is given during the test.
func logged(t *testing.T) *bytes.Buffer {
	var b bytes.Buffer
	log.SetOutput(&b)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &b
}

// inBody is a hook for GraphQL's refusals, which have the status 200.
func inBody(resp *http.Response) error {
	if body, _ := io.ReadAll(resp.Body); bytes.Contains(body, []byte(`"errors"`)) {
		return flyball.Overloaded(errors.New("throttled"))
	}
	return nil
}

func TestQuotaStyles(t *testing.T) {
	const minute, second = time.Minute, time.Second
	quick := even(50 * ms)
	for _, c := range []struct {
		style   standin.Style
		limit   float64
		period  time.Duration
		work    func(*http.Request) (float64, time.Duration)
		method  string
		calls   int
		timeout time.Duration
	}{
		{standin.OpenAI, 90_000, minute, model, "POST", 1000, 5 * minute},
		{standin.OpenAI, 30_000, minute, model, "POST", 1000, 0},
		{standin.OpenAI, 300_000, minute, model, "POST", 2000, 0},
		{standin.Anthropic, 120_000, minute, model, "POST", 1000, 0},
		{standin.AzureOpenAI, 120_000, minute, model, "POST", 1000, 0},
		{standin.GitHubGraphQL, 100, time.Hour, quick, "POST", 300, 0},
		{standin.GitLab, 100, minute, quick, "GET", 300, 0},
		{standin.Discord, 50, second, quick, "POST", 1000, 0},
		{standin.Shopify, 40, 20 * second, quick, "POST", 300, 0},
		{standin.Azure, 250, 10 * second, quick, "GET", 1500, 0},
		{standin.IETFWindow, 100, minute, quick, "GET", 300, 0},
		{standin.IETFBucket, 100, minute, quick, "GET", 300, 0},

		// These can be found only by being refused.
		{standin.GitHubSecondary, 200, minute, quick, "POST", 600, 0},
		{standin.Slack, 100, minute, quick, "POST", 500, 0},
		{standin.Graph, 200, 10 * second, quick, "POST", 1000, 0},
		{standin.Google, 200, minute, quick, "POST", 600, 0},
		{standin.Stripe, 100, second, quick, "POST", 1000, 0},
		{standin.ShopifyGraphQL, 100, 20 * second, quick, "POST", 500, 0},
		{standin.S3, 200, second, quick, "PUT", 1500, 0},
		{standin.DynamoDB, 100, second, quick, "POST", 1000, 0},
	} {
		bubble(t, fmt.Sprint(c.style.Name, " ", c.limit), func(t *testing.T) {
			logged(t)
			api := &standin.API{Style: c.style, Limit: c.limit, Period: c.period, Work: c.work}
			tr := &flyhttp.Transport{Base: api}
			if strings.Contains(c.style.Name, "GraphQL") {
				tr.Classify = inBody
			}
			start := time.Now()
			lost := batch(t, tr, c.method, c.calls, c.timeout)
			n := api.Counts()
			// What the quota allowed by the end counts what it held at the start.
			share := n.Spent / (c.limit * (1 + time.Since(start).Seconds()/c.period.Seconds()))
			if !c.style.IsBucket {
				share = n.Spent / (c.limit * float64(1+time.Since(start)/c.period))
			}
			refused := float64(n.Refused) / float64(n.Refused+n.Served)
			t.Logf("%.2f of the quota, %.1f%% refused, %d lost, in %v", share, 100*refused, lost, time.Since(start).Round(time.Second))
			if lost > 0 || share < 0.8 || c.style.Announces() && (refused > 0.01 || share < 0.9) {
				t.Fail()
			}
		})
	}
}

func TestHourlyQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		said := logged(t)
		api := &standin.API{Style: standin.GitHub, Limit: 5000, Period: time.Hour, Work: even(100 * ms)}
		tr := &flyhttp.Transport{Base: api}
		time.AfterFunc(time.Minute, func() {
			if s := tr.Stats()[0]; s.Succeeded != 5000 || s.Paused.Round(time.Minute) != 59*time.Minute || !strings.Contains(s.Reason, "quota") {
				t.Errorf("after a minute: %+v", s)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			start := time.Now()
			_, _, err := get(ctx, tr, "http://api/other")
			if !errors.Is(err, service.ErrQuota) || !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > 0 {
				t.Errorf("a call with a deadline got %v after %v", err, time.Since(start))
			}
		})
		start := time.Now()
		lost := batch(t, tr, "GET", 12_000, 0)
		t.Logf("%d refused in %v; the log has:\n%s", api.Counts().Refused, time.Since(start), said)
		if lost > 0 || api.Counts().Refused > 20 || time.Since(start) > 121*time.Minute || strings.Count(said.String(), "quota is used up; calls wait for") != 2 {
			t.Errorf("%d lost", lost)
		}
	})
}

func TestQuotaIsUsedToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged(t)
		api := &standin.API{Style: standin.GitHub, Limit: 50, Period: time.Hour, Work: even(30 * ms)}
		tr := &flyhttp.Transport{Base: api}
		start := time.Now()
		batch(t, tr, "GET", 200, time.Minute)
		if n := api.Counts(); n.Served < 48 || n.Refused > 2 || time.Since(start) > time.Second {
			t.Errorf("got %+v in %v", n, time.Since(start))
		}
	})
}

func TestEndOfQuotaStopsTheCalls(t *testing.T) {
	for _, style := range []standin.Style{
		standin.GitHub, standin.Google, standin.GitHubSecondary, standin.DynamoDB, standin.Overloaded, standin.Slack, standin.SpentCredit,
	} {
		bubble(t, style.Name, func(t *testing.T) {
			logged(t)
			api := &standin.API{Style: style, Limit: 500, Period: 24 * time.Hour, Work: even(20 * ms)}
			if style.Name == "GitHub" || style.Name == "Slack" {
				api.Period = time.Hour
			}
			var mu sync.Mutex
			var inFlight, atEnd, since int // when the first refusal came back, and sent after that
			tr := over(func(r *http.Request) (*http.Response, error) {
				mu.Lock()
				inFlight++
				since += min(atEnd, 1)
				mu.Unlock()
				resp, err := api.RoundTrip(r)
				mu.Lock()
				defer mu.Unlock()
				if atEnd == 0 && err == nil && resp.StatusCode != http.StatusOK {
					atEnd = inFlight
				}
				inFlight--
				return resp, err
			})
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(2*time.Second, cancel)
			var wg sync.WaitGroup
			for i := range 200 {
				wg.Go(func() {
					for item := i; send(ctx, tr, "GET", item); {
						item += 200
					}
				})
			}
			wg.Wait()
			t.Logf("%d were in flight, and %d more were sent: %+v", atEnd, since, api.Counts())
			if api.Counts().Served < 500 || since > atEnd {
				t.Fail()
			}
		})
	}
}

func TestWaitingThatCuresNothingEnds(t *testing.T) {
	for _, c := range []struct {
		style  standin.Style
		within time.Duration
	}{{standin.SpentCredit, 10 * time.Second}, {standin.SpendCap, 7 * time.Minute}, {standin.Slack, 7 * time.Minute}} {
		bubble(t, c.style.Name, func(t *testing.T) {
			logged(t)
			api := &standin.API{Style: c.style, Limit: 100, Period: 24 * time.Hour, Work: even(50 * ms)}
			tr := &flyhttp.Transport{Base: api}
			start := time.Now()
			lost := batch(t, tr, "POST", 500, 0)
			if n := api.Counts(); lost != 400 || n.Refused > 200 || time.Since(start) > c.within {
				t.Errorf("%d lost and %d refused in %v", lost, n.Refused, time.Since(start))
			}
			if _, _, err := do(tr, request(t.Context(), "POST", "http://api/items", nil)); !errors.Is(err, service.ErrQuota) {
				t.Errorf("the next call got %v", err)
			}
			time.Sleep(24 * time.Hour)
			if lost := batch(t, tr, "POST", 50, 0); lost > 0 {
				t.Errorf("%d lost once the quota was back", lost)
			}
		})
	}
}

func TestReplicasShareAQuota(t *testing.T) {
	for _, c := range []struct {
		style    standin.Style
		limit    float64
		period   time.Duration
		work     func(*http.Request) (float64, time.Duration)
		replicas int
		length   time.Duration
	}{
		{standin.OpenAI, 200_000, time.Minute, model, 4, 10 * time.Minute},
		{standin.Anthropic, 300_000, time.Minute, steadyModel, 8, 10 * time.Minute},
		{standin.Shopify, 40, 20 * time.Second, even(50 * ms), 4, 5 * time.Minute},
		{standin.GitLab, 200, time.Minute, even(50 * ms), 4, 6 * time.Minute},
		{standin.Discord, 50, time.Second, even(50 * ms), 4, 80 * time.Second},
	} {
		isShared := false
		share := func(t *testing.T) {
			logged(t)
			api := &standin.API{Style: c.style, Limit: c.limit, Period: c.period, Work: c.work}
			ctx, cancel := context.WithCancel(t.Context())
			var wg sync.WaitGroup
			var next atomic.Int64
			var replicas []*flyhttp.Transport
			served := func() (counts []int64) {
				for _, tr := range replicas {
					counts = append(counts, tr.Stats()[0].Succeeded)
				}
				return counts
			}
			start := time.Now()
			for range c.replicas { // each joins a quota that the others already use
				tr := &flyhttp.Transport{Base: api}
				replicas = append(replicas, tr)
				for range 50 {
					wg.Go(func() {
						for ctx.Err() == nil {
							if !send(ctx, tr, "POST", int(next.Add(1))) && ctx.Err() == nil {
								t.Error("a call was lost")
							}
						}
					})
				}
				time.Sleep(c.period / 7)
			}
			time.Sleep(c.length / 4)
			before, early := served(), api.Counts()
			time.Sleep(c.length * 3 / 4)
			shares := served()
			cancel()
			wg.Wait()
			for i := range shares {
				shares[i] -= before[i]
			}
			n := api.Counts()
			used := n.Spent / (c.limit * time.Since(start).Seconds() / c.period.Seconds())
			refused := float64(n.Refused-early.Refused) / float64(n.Served-early.Served)
			t.Logf("%.2f of the quota; %d refused at first, and then %.1f%%; shared as %v", used, early.Refused, 100*refused, shares)
			isShared = used >= 0.9 && refused <= 0.02 && slices.Max(shares) <= 2*slices.Min(shares)
		}
		// The order in which goroutines wake is not seeded, and a rare one starves a replica.
		for try := 0; try < 2 && !isShared; try++ {
			bubble(t, c.style.Name, share)
		}
		if !isShared {
			t.Errorf("%s's quota was badly shared, twice", c.style.Name)
		}
	}
}

func TestOneRouteOrCredentialStopsNoOther(t *testing.T) {
	byRoute := func(limited bool, _ int) *http.Request {
		return request(context.Background(), "POST", fmt.Sprint("http://api/", limited), nil)
	}
	byToken := func(limited bool, i int) *http.Request {
		req := request(context.Background(), "GET", fmt.Sprint("http://api/", i), nil)
		req.Header.Set("Authorization", fmt.Sprint("Bearer secret", limited))
		return req
	}
	for name, build := range map[string]func(bool, int) *http.Request{"route": byRoute, "credential": byToken} {
		for _, style := range []standin.Style{standin.Slack, standin.GitHub, standin.Stripe} {
			bubble(t, name+" "+style.Name, func(t *testing.T) {
				logged(t)
				short := &standin.API{Style: style, Limit: 20, Period: 30 * time.Second, Work: even(latency)}
				ample := &standin.API{Style: standin.Slack, Limit: 1e9, Period: time.Hour, Work: even(latency)}
				tr := over(func(r *http.Request) (*http.Response, error) {
					if strings.HasSuffix(r.URL.Path+r.Header.Get("Authorization"), "true") {
						return short.RoundTrip(r)
					}
					return ample.RoundTrip(r)
				})
				ctx, cancel := context.WithCancel(t.Context())
				var wg sync.WaitGroup
				var next atomic.Int64
				for i := range 24 {
					wg.Go(func() {
						for ctx.Err() == nil {
							_, _, _ = do(tr, build(i >= 4, int(next.Add(1))).WithContext(ctx))
						}
					})
				}
				const length = 4 * time.Second
				time.Sleep(length)
				stats := fmt.Sprint(tr.Stats())
				cancel()
				wg.Wait()
				share := float64(ample.Counts().Served) / float64(4*length/latency)
				t.Logf("the others ran at %.2f of their pace, beside %+v", share, short.Counts())
				if share < 0.85 || short.Counts().Refused > 100 || strings.Contains(stats, "secret") {
					t.Error(stats)
				}
			})
		}
	}
}

func TestClassify(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := []string{"later", "broken", "fine"}
		tr := over(func(*http.Request) (*http.Response, error) {
			answer := answers[0]
			answers = answers[1:]
			return reply(200, answer)
		})
		tr.Classify = func(resp *http.Response) error {
			head, _ := io.ReadAll(io.LimitReader(resp.Body, 3))
			return map[string]error{"lat": flyball.OverloadedFor(io.EOF, 3*time.Second), "bro": io.EOF}[string(head)]
		}
		start := time.Now()
		for _, want := range []string{"broken", "fine"} {
			if _, body, err := do(tr, request(t.Context(), "POST", "http://a/", nil)); body != want {
				t.Errorf("got %q, %v; want %q", body, err, want)
			}
		}
		if s := tr.Stats()[0]; s.Refused != 1 || s.Failed != 1 || s.Succeeded != 1 || time.Since(start) < 3*time.Second {
			t.Errorf("got %+v after %v", s, time.Since(start))
		}
	})
}

func FuzzQuotaHeaders(f *testing.F) {
	f.Add(200, "100", "0", "6m0s", `"a";r=0;t=30`, `"a";q=100;w=60`)
	f.Add(429, "1e14", "0.5", "946688400", `a;r=1;t=1e-9,b`, `a;q=0;w=1e6`)
	f.Add(403, "1", "-1", "2000-01-01T00:00:01Z", "", "")
	f.Fuzz(func(t *testing.T, status int, limit, remaining, reset, state, policy string) {
		synctest.Test(t, func(t *testing.T) {
			logged(t)
			tr := over(func(*http.Request) (*http.Response, error) {
				return reply(status, "", "RateLimit", state, "RateLimit-Policy", policy,
					"X-RateLimit-Limit", limit, "X-RateLimit-Remaining", remaining, "X-RateLimit-Reset", reset,
					"X-RateLimit-Limit-Tokens", limit, "X-RateLimit-Remaining-Tokens", remaining, "X-RateLimit-Reset-Tokens", reset)
			}, flyball.WithRetries(0))
			for range 4 {
				start := time.Now()
				if _, _, err := get(t.Context(), tr, "http://a/"); err != nil && !errors.Is(err, service.ErrQuota) || time.Since(start) > 62*time.Minute {
					t.Fatalf("got %v after %v", err, time.Since(start))
				}
			}
		})
	})
}
