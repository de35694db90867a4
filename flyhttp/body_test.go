package flyhttp_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenTheSlotIsFreed(t *testing.T) {
	type step func(body io.ReadCloser, cancel func())
	idle := func(d time.Duration) step { return func(io.ReadCloser, func()) { time.Sleep(d) } }
	flow := func(perSecond int64) step {
		return func(body io.ReadCloser, _ func()) {
			for range 90 {
				_, _ = io.CopyN(io.Discard, body, perSecond)
				time.Sleep(time.Second)
			}
		}
	}
	text := strings.Repeat("x", 4<<20)
	size := int64(len(text))
	for _, c := range []struct {
		name, method, kind string
		status             int
		length             int64
		then               step
		held               int
	}{
		{"unread", "GET", "", 200, -1, idle(time.Second), 1},
		{"read", "GET", "", 200, -1, func(b io.ReadCloser, _ func()) { _, _ = io.Copy(io.Discard, b) }, 0},
		{"read to its length", "GET", "", 200, size, func(b io.ReadCloser, _ func()) { _, _ = io.CopyN(io.Discard, b, size) }, 0},
		{"closed twice", "GET", "", 200, -1, func(b io.ReadCloser, _ func()) { b.Close(); b.Close() }, 0},
		{"cancelled", "GET", "", 200, -1, func(_ io.ReadCloser, cancel func()) { cancel() }, 0},
		{"head", "HEAD", "", 200, size, idle(0), 0},
		{"no content", "GET", "", 204, 0, idle(0), 0},
		{"upgrade", "GET", "", 101, 0, idle(0), 0},
		{"events", "GET", "Text/Event-Stream; charset=utf-8", 200, -1, idle(0), 0},
		{"watch", "GET", "application/json", 200, -1, flow(100), 0},
		{"long download", "GET", "", 200, -1, flow(20 << 10), 1},
		{"slow download", "GET", "", 200, size, flow(100), 1},
		{"abandoned", "GET", "", 200, size, idle(61 * time.Second), 0},
	} {
		bubble(t, c.name, func(t *testing.T) {
			tr := over(func(*http.Request) (*http.Response, error) {
				resp, err := reply(c.status, text, "Content-Type", c.kind)
				resp.ContentLength = c.length
				return resp, err
			})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			resp, err := tr.RoundTrip(request(ctx, c.method, "http://a/", nil))
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			c.then(resp.Body, cancel)
			synctest.Wait()
			if s := tr.Stats()[0]; s.InFlight != c.held || s.Refused != 0 {
				t.Errorf("got %+v, want %d in flight", s, c.held)
			}
		})
	}
}

func TestEndlessRefusalIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endless, _ := io.Pipe()
		first := true
		tr := over(func(*http.Request) (*http.Response, error) {
			if first {
				first = false
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: endless}, nil
			}
			return reply(200, "")
		})
		if status, _, err := get(t.Context(), tr, "http://a/"); status != 200 {
			t.Errorf("got %d, %v", status, err)
		}
	})
}
