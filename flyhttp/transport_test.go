package flyhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
)

func TestWhatIsOverload(t *testing.T) {
	const serverNow = "Sun, 06 Nov 1994 08:49:37 GMT"
	for _, c := range []struct {
		status   int
		headers  []string
		attempts int
		wait     time.Duration
	}{
		{200, nil, 1, 0},
		{202, []string{"Retry-After", "5"}, 1, 0},
		{404, nil, 1, 0},
		{500, nil, 1, 0},
		{429, nil, 2, 0},
		{503, nil, 2, 0},
		{504, nil, 2, 0},
		{403, []string{"Retry-After", "3"}, 2, 3 * time.Second},
		{503, []string{"Retry-After", "Sun, 06 Nov 1994 08:49:44 GMT", "Date", serverNow}, 2, 7 * time.Second},
		{503, []string{"Retry-After", "Sat, 01 Jan 2000 00:00:09 GMT"}, 2, 9 * time.Second},
		{503, []string{"Retry-After", serverNow}, 2, 0},
		{503, []string{"Retry-After", "-4"}, 2, 0},
		{503, []string{"Retry-After", "soon"}, 2, 0},
		{503, []string{"Retry-After", "99999999999999999999999"}, 2, 0},
		{503, []string{"Retry-After", "Fri, 31 Dec 9999 23:59:59 GMT"}, 2, 0},
		{503, []string{"Retry-After", "600"}, 1, 0},
		{529, nil, 2, 0},
		{429, []string{"Retry-After", "2.128"}, 2, 2128 * ms},
		{429, []string{"Retry-After", "NaN"}, 2, 0},
		{429, []string{"Retry-After", "86400"}, 1, 0},
		{429, []string{"Retry-After", "2", "Retry-After-Ms", "1250"}, 2, 1250 * ms},
		{429, []string{"Stripe-Should-Retry", "false"}, 1, 0},
		{429, []string{"RateLimit", `"a";r=9;t=5, "b";r=0;t=30`}, 2, 30 * time.Second},
		{429, []string{"RateLimit", `"a";r=0;t=30`, "Retry-After", "4"}, 2, 4 * time.Second},
		{429, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1", "X-RateLimit-Reset-After", "6.5"}, 2, 6500 * ms},
		{429, []string{"X-RateLimit-Remaining-Tokens", "0", "X-RateLimit-Reset-Tokens", "-1"}, 2, 0},
		{403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "784111797", "Date", serverNow}, 2, 20 * time.Second},
		{403, []string{"X-RateLimit-Remaining", "7", "X-RateLimit-Reset", "784111797", "Date", serverNow}, 1, 0},
		{400, []string{"X-Amzn-ErrorType", "ThrottlingException"}, 2, 0},
		{400, nil, 1, 0},
	} {
		bubble(t, fmt.Sprint(c.status, c.headers), func(t *testing.T) {
			attempts, start := 0, time.Now()
			tr := over(func(*http.Request) (*http.Response, error) {
				attempts++
				if attempts > 1 {
					return reply(200, "")
				}
				return reply(c.status, "", c.headers...)
			})
			_, _, err := get(t.Context(), tr, "http://a/")
			if waited := time.Since(start); err != nil || attempts != c.attempts || waited < c.wait || waited > c.wait+20*ms {
				t.Errorf("%d attempts in %v, error %v; want %d in %v", attempts, waited, err, c.attempts, c.wait)
			}
			_, _, err = get(t.Context(), tr, "http://a/")
			if err != nil || time.Since(start) > 2*time.Minute {
				t.Errorf("the next request ended after %v with %v", time.Since(start), err)
			}
		})
	}
}

func TestOnlySafeRequestsAreRepeated(t *testing.T) {
	for _, c := range []struct {
		method, header string
		oneShot        bool
		attempts       int
	}{
		{"PUT", "A", false, 3},
		{"DELETE", "A", false, 3},
		{"PUT", "A", true, 1},
		{"POST", "A", false, 1},
		{"PATCH", "A", false, 1},
		{"POST", "Idempotency-Key", false, 3},
		{"POST", "Idempotency-Key", true, 1},
	} {
		bubble(t, fmt.Sprint(c), func(t *testing.T) {
			attempts := 0
			var refusals []*closer
			tr := over(func(r *http.Request) (*http.Response, error) {
				if sent, _ := io.ReadAll(r.Body); string(sent) != "payload" {
					t.Errorf("attempt %d sent %q", attempts, sent)
				}
				attempts++
				refusals = append(refusals, &closer{Reader: strings.NewReader(fmt.Sprint("busy ", attempts))})
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: refusals[attempts-1]}, nil
			}, flyball.WithRetries(2))
			req := request(t.Context(), c.method, "http://a/", strings.NewReader("payload"))
			req.Header.Set(c.header, "1")
			if c.oneShot {
				req.GetBody = nil
			}
			original := req.Body
			status, body, err := do(tr, req)
			if attempts != c.attempts || status != 503 || body != fmt.Sprint("busy ", c.attempts) || err != nil || req.Body != original {
				t.Errorf("%d attempts gave %d %q, %v; want %d, and the request unchanged", attempts, status, body, err, c.attempts)
			}
			for i, r := range refusals {
				if !r.closed {
					t.Errorf("refusal %d was left open", i)
				}
			}
		})
	}
}

func TestWaitsBetweenAttempts(t *testing.T) {
	busy := func(*http.Request) (*http.Response, error) { return reply(429, "busy", "Retry-After", "10") }
	bubble(t, "never pass the deadline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		if status, body, err := get(ctx, over(busy), "http://a/"); status != 429 || body != "busy" || ctx.Err() != nil {
			t.Errorf("got %d %q, %v, with the context at %v", status, body, err, ctx.Err())
		}
	})
	bubble(t, "hold no slot, and end on cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		tr := over(busy)
		time.AfterFunc(time.Second, func() {
			if s := tr.Stats()[0]; s.InFlight != 0 {
				t.Errorf("%d slots are held", s.InFlight)
			}
			cancel()
		})
		if _, _, err := get(ctx, tr, "http://a/"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	bubble(t, "keep the refusal in case no slot comes", func(t *testing.T) {
		long := strings.Repeat("x", 100<<10)
		tr := over(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/hog" {
				time.Sleep(time.Minute)
			}
			return reply(503, long)
		}, flyball.WithMax(1))
		time.AfterFunc(ms, func() { _, _, _ = do(tr, request(t.Context(), "POST", "http://a/hog", nil)) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if status, body, err := get(ctx, tr, "http://a/"); status != 503 || body != long {
			t.Errorf("got %d with %d bytes, %v", status, len(body), err)
		}
		time.Sleep(time.Minute)
	})
}

func TestErrors(t *testing.T) {
	hang := func(r *http.Request) (*http.Response, error) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	check := func(t *testing.T, ctx context.Context, tr *flyhttp.Transport, want error, refused int64) {
		t.Helper()
		_, _, err := get(ctx, tr, "http://a/")
		if s := tr.Stats()[0]; !errors.Is(err, want) || flyball.IsOverloaded(err) || s.Refused != refused || s.InFlight != 0 {
			t.Errorf("got %v and %+v; want %v and %d refused", err, s, want, refused)
		}
	}
	bubble(t, "cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		check(t, ctx, over(hang), context.Canceled, 0)
	})
	bubble(t, "deadline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		check(t, ctx, over(hang), context.DeadlineExceeded, 1)
	})
	bubble(t, "deadline spent in line", func(t *testing.T) {
		tr := over(hang, flyball.WithMax(1))
		first, stop := context.WithCancel(t.Context())
		time.AfterFunc(900*ms, stop)
		go func() { _, _, _ = get(first, tr, "http://a/") }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		check(t, ctx, tr, context.DeadlineExceeded, 0)
	})
	for err, refused := range map[error]int64{os.ErrDeadlineExceeded: 3, io.ErrUnexpectedEOF: 0} {
		bubble(t, err.Error(), func(t *testing.T) {
			check(t, t.Context(), over(func(*http.Request) (*http.Response, error) { return nil, err }), err, refused)
		})
	}
	bubble(t, "Client.Timeout", func(t *testing.T) {
		tr := over(hang)
		_, err := (&http.Client{Transport: tr, Timeout: time.Second}).Get("http://a/") //nolint:bodyclose // there is none
		if !os.IsTimeout(err) || tr.Stats()[0].Refused != 1 {
			t.Errorf("got %v and %+v", err, tr.Stats())
		}
	})
	bubble(t, "panic", func(t *testing.T) {
		tr := over(func(*http.Request) (*http.Response, error) { panic("boom") })
		defer func() {
			if v := recover(); v != "boom" || tr.Stats()[0].InFlight != 0 {
				t.Errorf("recovered %v with %+v", v, tr.Stats())
			}
		}()
		_, _, _ = get(t.Context(), tr, "http://a/")
	})
}

func TestUnsentBodyIsClosed(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, tr := range map[string]*flyhttp.Transport{
		"waiting for a slot: context canceled":            over(nil),
		"flyhttp.Transport: WithGrain means nothing here": over(nil, flyball.WithGrain(1)),
	} {
		body := &closer{}
		if _, _, err := do(tr, request(ended, "POST", "http://a/", body)); err == nil || !strings.Contains(err.Error(), want) || !body.closed {
			t.Errorf("got %v, closed %v; want %q", err, body.closed, want)
		}
	}
}

func TestKeys(t *testing.T) {
	ok := func(*http.Request) (*http.Response, error) { return reply(200, "") }
	byPath := over(ok, flyball.WithName("api"))
	byPath.Key = func(r *http.Request) string { return r.URL.Path }
	for want, tr := range map[string]*flyhttp.Transport{"[::1]:8 a:443 a:80 ": over(ok), "api /x api /y ": byPath} {
		for _, url := range []string{"http://a/x", "http://A:80/y", "https://a/x", "http://[::1]:8/x"} {
			_, _, _ = get(t.Context(), tr, url)
		}
		var got strings.Builder
		for _, s := range tr.Stats() {
			got.WriteString(s.Name + " ")
		}
		if got.String() != want {
			t.Errorf("got %q, want %q", &got, want)
		}
	}
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("120", "")
	f.Add("Sun, 06 Nov 1994 08:49:44 GMT", "Sunday, 06-Nov-94 08:49:37 GMT")
	f.Fuzz(func(t *testing.T, after, date string) {
		synctest.Test(t, func(t *testing.T) {
			tr := over(func(*http.Request) (*http.Response, error) {
				return reply(503, "", "Retry-After", after, "Date", date)
			}, flyball.WithRetries(0))
			start := time.Now()
			for range 2 {
				if status, _, err := get(t.Context(), tr, "http://a/"); status != 503 || time.Since(start) > 2*time.Minute {
					t.Errorf("got %d, %v after %v", status, err, time.Since(start))
				}
			}
		})
	})
}
