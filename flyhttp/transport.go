// Package flyhttp puts flyball's limiters on both ends of HTTP.
//
// A [Transport] sends each host as many requests at once as pay, and backs off
// when it refuses. A [Middleware] admits as many as a server can handle, and sheds
// the rest. The zero value of each is fully tuned.
package flyhttp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/service"
)

// timeoutRetries bounds the retries after timeouts, each of which may have taken
// half a minute and left the server working.
const timeoutRetries = 2

// maxIdleConns keeps a crawl of many hosts from using up the file descriptors. With
// fewer, a host with a high limit is dialled again after each lull.
const maxIdleConns = 2048

// A Transport is an [http.RoundTripper] with a limiter for each host.
//
// A request waits for a slot, and holds it until its response's body is read to
// the end or closed, or its context ends. A stream gives its slot up sooner.
//
// It reads the quotas that responses announce, and makes requests wait rather than
// be refused. One that a quota refuses all the same, as with 429, is sent again. After a
// timeout, a 503 or a 504 that needs an idempotent method or an Idempotency-Key header.
// Either way, a body needs GetBody. The last refusal is returned as the response that it was.
//
// The zero value is ready to use. Set no field, and make no copy, after first use.
type Transport struct {
	// Base sends the requests. The default is like [http.DefaultTransport], but
	// keeps enough idle connections.
	Base http.RoundTripper

	// Key chooses a request's limiter. The default is its host and port. A key
	// that has been idle for five minutes is dropped.
	Key func(*http.Request) string

	// Classify, if it is set, sees each response first, for a server that reports errors
	// in its own way. It may read the body, which the caller still gets whole.
	//
	// It returns an error marked by [flyball.Overloaded] or [flyball.OverloadedFor] if
	// a quota refused the request, which is then sent again whatever its method. Any
	// other error counts as a failure, and nil leaves the response to the usual rules.
	Classify func(*http.Response) error

	// Options are those of [flyball.NewLimiter], for each limiter, and
	// [flyball.WithRetries]. A bad one is the error of every request.
	Options []flyball.Option

	once   sync.Once
	base   http.RoundTripper
	client *service.Client
	err    error
}

func (t *Transport) setUp() {
	t.base = t.Base
	if t.base == nil {
		t.base = defaultBase()
	}
	t.client, t.err = service.NewClient(t.Options...)
	if t.err != nil {
		t.err = fmt.Errorf("flyhttp.Transport: %w", t.err)
	}
}

func defaultBase() *http.Transport {
	base := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		base = standard.Clone()
	}
	// A host's limiter bounds its connections, and all of them will be wanted again.
	base.MaxIdleConnsPerHost, base.MaxIdleConns = math.MaxInt, maxIdleConns
	return base
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.once.Do(t.setUp)
	if t.err != nil {
		return nil, closeUnsent(req, t.err)
	}
	if req.URL == nil {
		return nil, closeUnsent(req, errors.New("flyhttp: the request has no URL"))
	}
	attempt, err := t.client.AttemptIn(req.Context(), t.key(req), scopeOf(req))
	if err != nil {
		return nil, closeUnsent(req, fmt.Errorf("flyhttp: waiting for a slot: %w", err))
	}
	for timeouts := 0; ; {
		resp, notRun, err := t.send(req, attempt)
		if err != nil {
			timeouts++
		}
		isSafe := (notRun || idempotent(req)) && (!hasBody(req) || req.GetBody != nil)
		if !attempt.MayRetry() || !isSafe || timeouts > timeoutRetries || forbidsRetry(resp) {
			return resp, err
		}
		if resp != nil {
			peek(resp) // frees its connection, and keeps it in case there is no retry
		}
		nextReq, nextAttempt, cause := prepareRetry(req, attempt)
		if cause != nil && !errors.Is(req.Context().Err(), context.Canceled) {
			return resp, err
		}
		if resp != nil {
			resp.Body.Close()
		}
		if cause != nil {
			return nil, cause
		}
		req, attempt = nextReq, nextAttempt
	}
}

// send makes an attempt, and reports whether the server declined to run it. It ends
// the attempt, unless the response's body is to.
func (t *Transport) send(req *http.Request, attempt *service.Attempt) (resp *http.Response, notRun bool, err error) {
	held := false
	defer func() {
		if !held {
			attempt.Discard() // if Base or Classify panics
		}
	}()
	sent := time.Now()
	resp, err = t.base.RoundTrip(req)
	if err != nil {
		attempt.Release(classifyError(err))
		return nil, false, err
	}
	if resp.Body == nil { // as http.Client forgives
		resp.Body = http.NoBody
	}
	downloads := hasDownload(req, resp)
	quotas := quotasOf(req, resp.Header, time.Since(sent))
	v := t.judge(resp, quotas)
	if len(quotas) > 0 || resp.StatusCode < http.StatusMultipleChoices {
		attempt.Announce(quotas...)
	}
	held = downloads && !flyball.IsOverloaded(v.result)
	if held {
		holdWhileRead(req.Context(), resp, attempt, v.result)
	} else {
		attempt.Release(v.result)
	}
	return resp, v.notRun, nil
}

func (t *Transport) judge(resp *http.Response, quotas []service.Quota) verdict {
	if t.Classify != nil && resp.StatusCode != http.StatusSwitchingProtocols {
		err := replay(resp, t.Classify)
		switch wait := gate.Classify(err).RetryAfter; {
		case wait > 0:
			return verdict{service.OverQuota(errFailed, wait), true}
		case flyball.IsOverloaded(err):
			return overQuota(resp.Header, quotas, 0)
		case err != nil:
			return verdict{result: errFailed}
		}
	}
	return classify(resp, quotas, func() []byte { return peek(resp) })
}

// prepareRetry returns a copy of req with a fresh body, and a slot for it.
func prepareRetry(req *http.Request, refused *service.Attempt) (*http.Request, *service.Attempt, error) {
	attempt, err := refused.Retry()
	if err != nil {
		return nil, nil, err
	}
	next := *req
	if hasBody(req) {
		next.Body, err = req.GetBody()
		if err != nil {
			attempt.Discard()
			return nil, nil, err
		}
	}
	return &next, attempt, nil
}

// closeUnsent closes the body of a request that Base will not see.
func closeUnsent(req *http.Request, err error) error {
	if req.Body != nil {
		req.Body.Close()
	}
	return err
}

func (t *Transport) key(req *http.Request) string {
	if t.Key != nil {
		return t.Key(req)
	}
	port := req.URL.Port()
	if port == "" {
		port = "80"
		if req.URL.Scheme == "https" {
			port = "443"
		}
	}
	return net.JoinHostPort(strings.ToLower(req.URL.Hostname()), port)
}

// CloseIdleConnections closes those of Base, if it can.
func (t *Transport) CloseIdleConnections() {
	t.once.Do(t.setUp)
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

// Stats returns a snapshot of each limiter, named by its key, in order.
func (t *Transport) Stats() []flyball.Stats {
	t.once.Do(t.setUp)
	if t.err != nil {
		return nil
	}
	return t.client.Stats()
}
