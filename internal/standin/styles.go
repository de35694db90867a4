package standin

import (
	"fmt"
	"math"
	"net/http"
	"time"
)

// A Style is one API's way of counting, announcing and refusing.
type Style struct {
	Name     string
	IsBucket bool // otherwise the quota comes back whole, at the end of each period
	status   int
	body     string
	always   headers // on every response
	refusing headers // on refusals as well
}

// Announces reports whether a client can read the quota before it is used up.
func (st Style) Announces() bool { return st.always != nil }

// headers returns names and values in turn.
type headers func(state) []any

func (st Style) announce(h http.Header, s state) {
	var pairs []any
	if st.always != nil {
		pairs = st.always(s)
	}
	if st.refusing != nil && s.wait > 0 {
		pairs = append(pairs, st.refusing(s)...)
	}
	for i := 0; i < len(pairs); i += 2 {
		h.Set(fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]))
	}
}

func seconds(d time.Duration) int { return int(math.Ceil(d.Seconds())) }

// resetAt is rounded up to a second.
func (s state) resetAt() time.Time { return s.now.Add(s.reset + time.Second - 1).Truncate(time.Second) }

func retryAfter(s state) []any { return []any{"Retry-After", seconds(s.wait)} }

func gitHub(s state) []any {
	return []any{
		"X-RateLimit-Limit", int(s.limit), "X-RateLimit-Remaining", int(s.left),
		"X-RateLimit-Reset", s.resetAt().Unix(), "X-RateLimit-Resource", "core",
	}
}

func ietf(s state, more time.Duration) []any {
	return []any{
		"RateLimit-Policy", fmt.Sprintf(`"all";q=%d;w=%d`, int(s.limit), seconds(s.period)),
		"RateLimit", fmt.Sprintf(`"all";r=%d;t=%d`, int(s.left), seconds(more)),
	}
}

// The styles that announce a quota before it is used up.
var (
	OpenAI = Style{Name: "OpenAI", IsBucket: true, status: 429, body: `{"error":{"code":"rate_limit_exceeded"}}`, always: func(s state) []any {
		return []any{
			"X-RateLimit-Limit-Tokens", int(s.limit), "X-RateLimit-Remaining-Tokens", int(s.left),
			"X-RateLimit-Reset-Tokens", s.reset.Round(time.Millisecond),
		}
	}}
	AzureOpenAI = Style{Name: "Azure OpenAI", IsBucket: true, status: 429, refusing: retryAfter, always: func(s state) []any {
		return []any{"X-RateLimit-Remaining-Tokens", int(s.left), "X-RateLimit-Remaining-Requests", -1, "X-RateLimit-Reset-Tokens", 0}
	}}
	Anthropic = Style{Name: "Anthropic", IsBucket: true, status: 429, refusing: retryAfter, always: func(s state) []any {
		return []any{
			"Anthropic-RateLimit-Tokens-Limit", int(s.limit), "Anthropic-RateLimit-Tokens-Remaining", int(1000 * math.Round(s.left/1000)),
			"Anthropic-RateLimit-Tokens-Reset", s.resetAt().UTC().Format(time.RFC3339),
		}
	}}
	GitHub        = Style{Name: "GitHub", status: 403, body: `{"message":"Forbidden"}`, always: gitHub}
	GitHubGraphQL = Style{Name: "GitHub GraphQL", status: 200, body: `{"errors":[{"type":"RATE_LIMITED"}]}`, always: gitHub}
	GitLab        = Style{Name: "GitLab", status: 429, body: "Retry later", refusing: retryAfter, always: func(s state) []any {
		return []any{"RateLimit-Limit", int(s.limit), "RateLimit-Remaining", int(s.left), "RateLimit-Reset", s.resetAt().Unix()}
	}}
	Discord = Style{Name: "Discord", status: 429, refusing: retryAfter, always: func(s state) []any {
		return []any{
			"X-RateLimit-Limit", int(s.limit), "X-RateLimit-Remaining", int(s.left), "X-RateLimit-Bucket", "abcd",
			"X-RateLimit-Reset", s.resetAt().Unix(), "X-RateLimit-Reset-After", fmt.Sprintf("%.3f", s.reset.Seconds()),
		}
	}}
	Shopify = Style{
		Name: "Shopify", IsBucket: true, status: 429,
		always: func(s state) []any {
			return []any{"X-Shopify-Shop-Api-Call-Limit", fmt.Sprintf("%d/%d", int(s.limit-s.left), int(s.limit))}
		},
		refusing: func(state) []any { return []any{"Retry-After", "2.0"} },
	}
	Azure = Style{
		Name: "Azure", IsBucket: true, status: 429,
		always:   func(s state) []any { return []any{"X-Ms-RateLimit-Remaining-Subscription-Reads", int(s.left)} },
		refusing: func(s state) []any { return append(retryAfter(s), "Retry-After-Ms", s.wait.Milliseconds()+1) },
	}
	IETFWindow = Style{Name: "IETF window", status: 429, always: func(s state) []any { return ietf(s, s.reset) }}
	IETFBucket = Style{Name: "IETF bucket", IsBucket: true, status: 429, always: func(s state) []any {
		return ietf(s, time.Duration(float64(s.period)/s.limit))
	}}
)

// The styles that only refuse.
var (
	GitHubSecondary = Style{Name: "GitHub secondary", status: 403, body: `{"message":"You have exceeded a secondary rate limit."}`}
	Slack           = Style{Name: "Slack", status: 429, refusing: retryAfter}
	Graph           = Style{Name: "Microsoft Graph", status: 429, refusing: func(s state) []any {
		return []any{"Retry-After", fmt.Sprintf("%.3f", s.wait.Seconds()+0.001)}
	}}
	Stripe = Style{Name: "Stripe", IsBucket: true, status: 429, refusing: func(state) []any {
		return []any{"Stripe-Rate-Limited-Reason", "global-rate"}
	}}
	ShopifyGraphQL = Style{Name: "Shopify GraphQL", IsBucket: true, status: 200, body: `{"errors":[{"extensions":{"code":"THROTTLED"}}]}`}
	S3             = Style{Name: "S3", IsBucket: true, status: 503, body: "<Error><Code>SlowDown</Code></Error>"}
	DynamoDB       = Style{Name: "DynamoDB", IsBucket: true, status: 400, body: `{"__type":"com.amazonaws.dynamodb.v20120810#ThrottlingException"}`}
	Google         = Style{Name: "Google", status: 403, body: `{"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}`}
	Overloaded     = Style{Name: "Anthropic overloaded", status: 529, body: `{"error":{"type":"overloaded_error"}}`}
	SpendCap       = Style{Name: "Anthropic spend cap", status: 429, body: `{"error":{"type":"rate_limit_error"}}`}
	SpentCredit    = Style{Name: "OpenAI credit", status: 429, body: `{"error":{"code":"insufficient_quota"}}`}
)
