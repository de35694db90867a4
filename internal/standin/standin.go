// Package standin imitates the ways in which well-known APIs announce and enforce their
// quotas, for tests and examples. It follows the vendors' documentation as of 2026.
package standin

import (
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

const (
	refusalTime = 5 * time.Millisecond
	maxTransit  = 3 * time.Millisecond // in memory, so that requests overtake each other as on a network
)

// An API allows Limit units in each Period. It is an [http.Handler], and for fake time
// also an [http.RoundTripper].
type API struct {
	Style  Style
	Limit  float64
	Period time.Duration

	// Work returns the units that a request costs, and how long it takes.
	Work func(*http.Request) (cost float64, takes time.Duration)

	mu      sync.Mutex
	used    float64
	updated time.Time
	counts  Counts
}

// Counts are what an API has been sent.
type Counts struct {
	Served, Refused int
	Spent           float64
}

// A state is that of a quota, just after a request.
type state struct {
	limit, left float64
	period      time.Duration
	now         time.Time
	reset       time.Duration // until it is whole again
	wait        time.Duration // until the request could be served; 0 if it was
}

// Counts returns a snapshot.
func (a *API) Counts() Counts {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.counts
}

func (a *API) spend(cost float64) state {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	refill := func(units float64) time.Duration {
		return time.Duration(math.Ceil(units / a.Limit * float64(a.Period)))
	}
	if a.Style.IsBucket {
		a.used = max(0, a.used-a.Limit*now.Sub(a.updated).Seconds()/a.Period.Seconds())
	} else if now.Truncate(a.Period).After(a.updated) {
		a.used = 0
	}
	a.updated = now
	lacking := a.used + cost - a.Limit
	if lacking <= 0 {
		a.used += cost
		a.counts.Served++
		a.counts.Spent += cost
	} else {
		a.counts.Refused++
	}
	s := state{limit: a.Limit, left: math.Floor(a.Limit - a.used), period: a.Period, now: now}
	s.reset = now.Truncate(a.Period).Add(a.Period).Sub(now)
	if lacking > 0 {
		s.wait = s.reset
	}
	if a.Style.IsBucket {
		s.reset, s.wait = refill(a.used), refill(max(lacking, 0))
	}
	return s
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cost, takes := a.Work(r)
	s := a.spend(cost)
	a.Style.announce(w.Header(), s)
	status, body := http.StatusOK, `{"ok":true}`
	if s.wait > 0 {
		status, body, takes = a.Style.status, a.Style.body, refusalTime
	}
	select {
	case <-time.After(takes):
	case <-r.Context().Done():
	}
	w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	w.WriteHeader(status)
	_, _ = w.Write([]byte(body)) // the client may have gone
}

// RoundTrip serves r in memory.
func (a *API) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	time.Sleep(rand.N(maxTransit))
	w := httptest.NewRecorder()
	a.ServeHTTP(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}
