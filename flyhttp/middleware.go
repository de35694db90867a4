package flyhttp

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/service"
)

// A Priority says which requests a [Middleware] serves first, and sheds last.
type Priority int

// The priorities. Exempt requests, such as health checks and long polls, take no
// slot and are never shed.
const (
	Low Priority = iota - 1
	Normal
	High
	Exempt
)

// A Middleware runs as many requests at once as pay, and queues the rest. It lets
// a burst drain. When the queue keeps growing, requests wait only about as long as
// one takes, and are then shed with 503 and Retry-After.
//
// A request holds its slot until its handler returns, flushes or hijacks.
//
// The zero value is ready to use. Set no field, and make no copy, after first use.
type Middleware struct {
	// Priority ranks a request. The default is Normal for all.
	Priority func(*http.Request) Priority

	// MaxWait is the longest that any request waits. The default is five seconds,
	// or as long as eight typical requests take if that is more.
	MaxWait time.Duration

	// Options are those of [flyball.NewLimiter].
	Options []flyball.Option

	once   sync.Once
	server *service.Server
	err    error
}

func (m *Middleware) setUp() *service.Server {
	m.once.Do(func() { m.server, m.err = service.NewServer("server", m.MaxWait, m.Options...) })
	if m.err != nil {
		panic(fmt.Errorf("flyhttp.Middleware: %w", m.err))
	}
	return m.server
}

// Wrap returns next behind m. All that m wraps share one limiter, so wrap a
// request only once. It panics on a bad field or option.
func (m *Middleware) Wrap(next http.Handler) http.Handler {
	if next == nil {
		panic("flyhttp.Middleware: Wrap needs a handler, not nil")
	}
	server := m.setUp()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		priority := Normal
		if m.Priority != nil {
			priority = m.Priority(r)
		}
		if priority == Exempt {
			next.ServeHTTP(w, r)
			return
		}
		release, err := server.Admit(r.Context(), int(priority))
		if err != nil {
			w.Header().Set("Retry-After", strconv.Itoa(int(service.RetryAfter.Seconds())))
			http.Error(w, service.ErrShed.Error(), http.StatusServiceUnavailable)
			return
		}
		defer release(errFailed) // if next panics
		watched := &writer{ResponseWriter: w, done: release}
		next.ServeHTTP(watched.withHijack(), r)
		if r.Context().Err() == nil { // or else the work was for nothing
			watched.release()
		}
	})
}

// Stats returns a snapshot of the one limiter. Refused counts the requests shed.
func (m *Middleware) Stats() []flyball.Stats { return []flyball.Stats{m.setUp().Stats()} }
