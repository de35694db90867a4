package flyhttp

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
)

// errFailed tells a limiter of a call that went wrong. No caller sees it.
var errFailed = errors.New("flyhttp: the call failed")

// classify says what a response tells of its server's load.
func classify(resp *http.Response) error {
	status := resp.StatusCode
	if status < http.StatusBadRequest { // Retry-After then paces a redirect or a poll
		return nil
	}
	if wait, ok := retryAfter(resp.Header); ok {
		return flyball.OverloadedFor(errFailed, wait)
	}
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		return flyball.Overloaded(errFailed)
	case status >= http.StatusInternalServerError:
		return errFailed
	}
	return nil
}

// retryAfter reads seconds or a date. A date is taken by the server's own clock,
// since ours may differ by more than the wait.
func retryAfter(h http.Header) (time.Duration, bool) {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return until.Sub(now), true
}

// classifyError says what an error tells of the server's load.
func classifyError(err error) error {
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return flyball.Overloaded(errFailed)
	}
	return errFailed
}

// repeatable follows RFC 9110, section 9.2.2, and the headers that net/http knows.
func repeatable(req *http.Request) bool {
	if hasBody(req) && req.GetBody == nil {
		return false
	}
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	_, keyed := req.Header["Idempotency-Key"]
	_, xKeyed := req.Header["X-Idempotency-Key"]
	return keyed || xKeyed
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// hasDownload reports whether the rest of a response is part of the call: there
// is some, and it is not a tunnel or a stream of events.
func hasDownload(req *http.Request, resp *http.Response) bool {
	kind, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	switch resp.StatusCode {
	case http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusNotModified:
		return false
	}
	empty := resp.Body == http.NoBody || resp.ContentLength == 0 && resp.Header.Get("Content-Length") == "0"
	return !empty && req.Method != http.MethodHead && req.Method != http.MethodConnect &&
		!strings.EqualFold(strings.TrimSpace(kind), "text/event-stream")
}
