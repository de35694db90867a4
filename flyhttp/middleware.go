package flyhttp

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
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

// A Middleware leaves a server alone until it sees overload: requests that pile up and
// take ever longer, while no more of them end. It then limits the routes that are being
// delayed, and queues the rest of their requests. It lets a burst drain. When the queue
// keeps growing, requests wait only briefly, and are then shed with 503 and Retry-After.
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

	preread atomic.Int64 // bytes of bodies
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
		var held int64
		defer func() { m.preread.Add(-held) }()
		release, err := server.AdmitRequest(r.Context(), service.Request{
			Route: route(next, r), Priority: int(priority), BeforeWait: func() { held = preread(r, &m.preread) },
		})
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
