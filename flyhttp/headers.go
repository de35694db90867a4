package flyhttp

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/service"
)

const (
	// A wait of absurdWait or more is taken for a mistake, and so is a count of absurdCount.
	absurdWait  = 32 * 24 * time.Hour
	absurdCount = 1e15

	// A reset above these is a Unix time, in seconds or milliseconds. Both are in 1973.
	leastEpoch   = 1e8
	leastEpochMs = 1e11

	// maxPolicies bounds what is read of a RateLimit field.
	maxPolicies = 8
)

// A spelling names the headers of one quota.
type spelling struct {
	limit, remaining, reset string
	gradual                 bool // its reset is the time to a full bucket
}

var spellings = func() []spelling {
	all := []spelling{
		{"X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset", false},
		{"X-Rate-Limit-Limit", "X-Rate-Limit-Remaining", "X-Rate-Limit-Reset", false},
		{"RateLimit-Limit", "RateLimit-Remaining", "RateLimit-Reset", false},
	}
	for _, unit := range []string{"requests", "tokens", "project-tokens"} { // OpenAI
		all = append(all, spelling{"X-RateLimit-Limit-" + unit, "X-RateLimit-Remaining-" + unit, "X-RateLimit-Reset-" + unit, true})
	}
	for _, unit := range []string{"requests", "tokens", "input-tokens", "output-tokens"} {
		prefix := "Anthropic-RateLimit-" + unit
		all = append(all, spelling{prefix + "-Limit", prefix + "-Remaining", prefix + "-Reset", true})
	}
	for _, owner := range []string{"subscription", "tenant"} { // Azure
		for _, unit := range []string{"reads", "writes", "deletes"} {
			all = append(all, spelling{remaining: "X-Ms-RateLimit-Remaining-" + owner + "-" + unit, gradual: true})
		}
	}
	for i, s := range all {
		all[i].remaining = http.CanonicalHeaderKey(s.remaining) // so that looking for it allocates nothing
	}
	return all
}()

// quotasOf reads what a response, which took so long to come, says of the server's quotas.
func quotasOf(req *http.Request, h http.Header, took time.Duration) []service.Quota {
	quotas := policies(h)
	for _, s := range spellings {
		if q, ok := s.read(req, h, took); ok {
			quotas = append(quotas, q)
		}
	}
	if used, size, ok := strings.Cut(h.Get("X-Shopify-Shop-Api-Call-Limit"), "/"); ok {
		spent, ok1 := count(used)
		limit, ok2 := count(size)
		if ok1 && ok2 && limit > 0 {
			quotas = append(quotas, service.Quota{Name: "shop", Limit: limit, Remaining: max(limit-spent, 0), Gradual: true})
		}
	}
	return quotas
}

func (s spelling) read(req *http.Request, h http.Header, took time.Duration) (service.Quota, bool) {
	remaining, ok := count(h.Get(s.remaining))
	if !ok {
		return service.Quota{}, false
	}
	size, _, _ := strings.Cut(h.Get(s.limit), ",") // early drafts list policies after it
	limit, _ := count(size)
	reset, isDated, ok := resetIn(h, cmp.Or(h.Get(s.reset+"-After"), h.Get(s.reset)))
	if ok && isDated && s.gradual {
		reset += took // it was worked out when the request came in
	}
	// Quotas of different sizes are different quotas, as are those of Discord's different channels.
	name := s.remaining + " " + size + " " + h.Get("X-Ratelimit-Resource") + h.Get("Ratelimit-Name")
	if bucket := h.Get("X-Ratelimit-Bucket"); bucket != "" {
		name += bucket + req.URL.Path
	}
	q := service.Quota{Name: name, Limit: limit, Remaining: remaining, Reset: max(reset, 0), Gradual: s.gradual}
	return q, q.Reset > 0 || s.gradual && (remaining > 0 || limit > 0) // Azure sends a 0 that means nothing
}

// policies reads the IETF's fields, such as `RateLimit: "a";r=50;t=30` and `RateLimit-Policy: "a";q=100;w=60`.
func policies(h http.Header) (quotas []service.Quota) {
	for _, state := range items(h.Values("Ratelimit")) {
		remaining, ok := count(state["r"])
		reset, _ := span(state["t"], time.Second)
		q := service.Quota{Name: state[""], Remaining: remaining, Reset: reset}
		for _, policy := range items(h.Values("Ratelimit-Policy")) {
			if policy[""] == q.Name {
				q.Limit, _ = count(policy["q"])
				q.Period, _ = span(policy["w"], time.Second)
				ok = ok && policy["qu"] != `"concurrent-requests"` // which come back as calls end
			}
		}
		if ok && reset > 0 {
			quotas = append(quotas, q)
		}
	}
	return quotas
}

// items splits a list of items with parameters. Each item's own value is under "".
func items(lines []string) (list []map[string]string) {
	for _, line := range lines {
		for item := range strings.SplitSeq(line, ",") {
			if len(list) == maxPolicies {
				return list
			}
			name, parameters, _ := strings.Cut(item, ";")
			fields := map[string]string{}
			for parameter := range strings.SplitSeq(parameters, ";") {
				key, value, _ := strings.Cut(strings.TrimSpace(parameter), "=")
				fields[key] = value
			}
			fields[""] = strings.TrimSpace(name)
			list = append(list, fields)
		}
	}
	return list
}

// retryAfter reads how long a refusal asks the client to wait.
func retryAfter(h http.Header) (time.Duration, bool) {
	for _, name := range []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms", "X-Amz-Retry-After"} {
		if wait, ok := span(h.Get(name), time.Millisecond); ok {
			return wait, true
		}
	}
	wait, _, ok := resetIn(h, h.Get("Retry-After"))
	return wait, ok
}

// resetIn reads a time from now, as seconds or a duration such as "6m0s", or a date, as a Unix time, in
// RFC 3339 or as in HTTP. A date is taken by the server's own clock, since ours may differ by more than the wait.
func resetIn(h http.Header, value string) (wait time.Duration, isDated, ok bool) {
	value = strings.TrimSpace(value)
	var date time.Time
	switch n, isNumber := count(value); {
	case isNumber && n >= leastEpochMs:
		date = time.UnixMilli(int64(n))
	case isNumber && n >= leastEpoch:
		date = time.UnixMilli(int64(n * 1000))
	case isNumber:
		wait, ok = span(value, time.Second)
		return wait, false, ok
	default:
		wait, err := time.ParseDuration(value)
		if err == nil && wait >= 0 && wait < absurdWait {
			return wait, false, true
		}
		if date, err = time.Parse(time.RFC3339, value); err != nil {
			if date, err = http.ParseTime(value); err != nil {
				return 0, false, false
			}
		}
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if wait = date.Sub(now); wait >= absurdWait {
		return 0, false, false
	}
	return max(wait, 0), true, true
}

// span reads a number of units of time.
func span(value string, unit time.Duration) (time.Duration, bool) {
	n, ok := count(value)
	if !ok || n*float64(unit) >= float64(absurdWait) {
		return 0, false
	}
	return time.Duration(n * float64(unit)), true
}

// count reads a number that is not negative, and may have decimals.
func count(value string) (float64, bool) {
	if value == "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || !(n >= 0 && n < absurdCount) {
		return 0, false
	}
	return n, true
}
