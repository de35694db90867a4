package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/engine"
	"github.com/flyball-go/flyball/internal/shed"
)

// RetryAfter is what a shed client is told. It is the least that HTTP can say.
const RetryAfter = time.Second

// ErrShed is Admit's refusal.
var ErrShed = shed.ErrShed

// A Server admits every call until it sees overload. It then limits the routes that
// are being delayed, and queues or sheds what is over the limit.
type Server struct{ server *shed.Server }

// NewServer returns a Server whose requests wait at most maxWait. With 0 that is five
// seconds, or as long as eight typical requests take if that is more. The options are
// those of [flyball.NewLimiter].
func NewServer(name string, maxWait time.Duration, opts ...flyball.Option) (*Server, error) {
	if maxWait < 0 {
		return nil, fmt.Errorf("MaxWait is %v, and must not be negative", maxWait)
	}
	var settings engine.Settings
	if err := config.Apply(&settings, config.Limiter, opts); err != nil {
		return nil, err
	}
	settings.Gate.Name = strings.TrimSpace(settings.Gate.Name + " " + name)
	return &Server{shed.New(settings.Gate, maxWait)}, nil
}

// A Request is what a [Server] is told of a call.
type Request struct {
	// Route names the kind of call, such as its method. Overload of one route does
	// not hold up another. A server tells 64 apart, and treats any others as one.
	Route string

	// Priority is low if negative, and high if positive.
	Priority int

	// BeforeWait, if it is set, is called once if the call has to wait.
	BeforeWait func()
}

// Admit is [Server.AdmitRequest] for a protocol that has no routes.
func (s *Server) Admit(ctx context.Context, priority int) (release func(error), err error) {
	return s.AdmitRequest(ctx, Request{Priority: priority})
}

// AdmitRequest waits for a slot, or returns ErrShed or ctx's error. Call release as
// [flyball.Permit.Release].
func (s *Server) AdmitRequest(ctx context.Context, r Request) (release func(error), err error) {
	return s.server.Admit(ctx, shed.Request(r))
}

// Stats returns a snapshot, in which Refused counts the requests shed. Under overload,
// Limit is that of the routes that are limited.
func (s *Server) Stats() flyball.Stats { return flyball.Stats(s.server.Stats()) }
