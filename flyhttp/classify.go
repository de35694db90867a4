package flyhttp

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/service"
)

// errFailed tells a limiter of a call that went wrong. No caller sees it.
var errFailed = errors.New("flyhttp: the call failed")

// statusOverloaded is Anthropic's, for a request that it has not run.
const statusOverloaded = 529

// secondaryWait is what GitHub asks for when its secondary limit gives no Retry-After.
const secondaryWait = time.Minute

// throttleWords are in the errors with which AWS, Google and GitHub refuse under a 400 or a 403.
var throttleWords = []string{
	"throttlingexception", "throughputexceededexception", "requestlimitexceeded", "<code>throttling</code>",
	"ratelimitexceeded", "rate limit exceeded", "secondary rate limit",
}

// A verdict is what a response tells of its request.
type verdict struct {
	result error // for the limiter
	notRun bool  // so it is safe to send again, whatever its method
}

// classify judges a response by its status and headers, and if need be by the start of its body.
func classify(resp *http.Response, quotas []service.Quota, head func() []byte) verdict {
	status := resp.StatusCode
	if status < http.StatusBadRequest { // Retry-After then paces a redirect or a poll
		return verdict{}
	}
	wait, hasWait := retryAfter(resp.Header)
	says := func(words ...string) bool {
		text := strings.ToLower(resp.Header.Get("X-Amzn-Errortype") + string(head()))
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	isForbidden := status == http.StatusForbidden
	switch {
	case status == http.StatusTooManyRequests && !hasWait && says("insufficient_quota"):
		return verdict{result: service.Spent(errFailed)}
	case status == http.StatusTooManyRequests, status == statusOverloaded, isForbidden && (hasWait || untilReset(quotas) > 0):
		return overQuota(resp.Header, quotas, 0)
	case isForbidden && says("secondary rate limit"):
		return overQuota(resp.Header, quotas, secondaryWait)
	case (isForbidden || status == http.StatusBadRequest) && says(throttleWords...):
		return overQuota(resp.Header, quotas, 0)
	case hasWait, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		return verdict{result: flyball.OverloadedFor(errFailed, wait)}
	case status >= http.StatusInternalServerError:
		return verdict{result: errFailed}
	}
	return verdict{}
}

// overQuota takes the wait from Retry-After, or else from a quota that is used up.
func overQuota(h http.Header, quotas []service.Quota, otherwise time.Duration) verdict {
	wait, ok := retryAfter(h)
	if !ok {
		wait = cmp.Or(untilReset(quotas), otherwise)
	}
	for i, q := range quotas {
		if wait > 0 && !q.Gradual && q.Remaining < 1 {
			quotas[i].Reset = min(q.Reset, wait)
		}
	}
	return verdict{service.OverQuota(errFailed, wait), true}
}

// untilReset leaves out buckets, which have room for a call long before their reset.
func untilReset(quotas []service.Quota) (wait time.Duration) {
	for _, q := range quotas {
		if !q.Gradual && q.Remaining < 1 {
			wait = max(wait, q.Reset)
		}
	}
	return wait
}

// forbidsRetry reads the headers with which Stripe, OpenAI and Anthropic overrule a status.
func forbidsRetry(resp *http.Response) bool {
	return resp != nil && (resp.Header.Get("Stripe-Should-Retry") == "false" || resp.Header.Get("X-Should-Retry") == "false")
}

// scopeOf tells requests apart as servers do when they count them.
func scopeOf(req *http.Request) service.Scope {
	var credential strings.Builder
	for _, name := range [...]string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Private-Token", "X-Shopify-Access-Token"} {
		credential.WriteString(req.Header.Get(name))
	}
	return service.Scope{Credential: credential.String(), Route: req.Method + " " + req.URL.Path}
}

// classifyError says what an error tells of the server's load.
func classifyError(err error) error {
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return flyball.Overloaded(errFailed)
	}
	return errFailed
}

// idempotent follows RFC 9110, section 9.2.2, and the headers that net/http knows.
func idempotent(req *http.Request) bool {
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
