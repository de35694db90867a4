package flygrpc

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/service"
)

// A Priority says which calls a [Server] serves first, and sheds last.
type Priority int

// The priorities. Exempt calls, such as health checks, take no slot and are never shed.
const (
	Low Priority = iota - 1
	Normal
	High
	Exempt
)

// A Server is a pair of interceptors that leave a server alone until they see overload:
// calls that pile up and take ever longer, while no more of them end. They then limit the
// methods that are being delayed, and queue the rest of their calls. They let a burst
// drain. When the queue keeps growing, calls wait only briefly, and are then shed with
// Unavailable and a grpc-retry-pushback-ms trailer.
//
// The zero value is ready to use. Set no field, and make no copy, after first use.
type Server struct {
	// Priority ranks a call to a method such as "/pkg.Service/Get". The default is
	// Normal for all.
	Priority func(ctx context.Context, method string) Priority

	// MaxWait is the longest that any call waits. The default is five seconds, or
	// as long as eight typical calls take if that is more.
	MaxWait time.Duration

	// Options are those of [flyball.NewLimiter], for the limiter of unary calls and
	// for that of streams. A bad one is the error of every call.
	Options []flyball.Option

	once           sync.Once
	unary, streams *service.Server
	err            error
}

func (s *Server) setUp() error {
	s.once.Do(func() {
		s.unary, s.err = service.NewServer("server", s.MaxWait, s.Options...)
		if s.err == nil {
			s.streams, s.err = service.NewServer("server streams", s.MaxWait, s.Options...)
		}
		if s.err != nil {
			s.err = fmt.Errorf("flygrpc.Server: %w", s.err)
		}
	})
	return s.err
}

// Unary is a [grpc.UnaryServerInterceptor].
func (s *Server) Unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if err := s.setUp(); err != nil {
		return nil, err
	}
	release, err := s.admit(ctx, s.unary, info.FullMethod)
	if err != nil {
		return nil, err
	}
	defer release(errFailed) // if handle panics
	reply, err := handle(ctx, req)
	if ctx.Err() == nil { // or else the work was for nothing
		release(outcome(err))
	}
	return reply, err
}

// Stream is a [grpc.StreamServerInterceptor]. A stream holds a slot only while it
// is opening, under a limiter apart from that of unary calls.
func (s *Server) Stream(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if err := s.setUp(); err != nil {
		return err
	}
	release, err := s.admit(stream.Context(), s.streams, info.FullMethod)
	if err != nil {
		return err
	}
	defer release(errFailed) // if handle panics
	opened := sync.OnceFunc(func() { release(nil) })
	defer time.AfterFunc(maxOpening, opened).Stop()
	err = handle(srv, &serverStream{stream, opened})
	release(outcome(err))
	return err
}

type serverStream struct {
	grpc.ServerStream
	opened func()
}

func (s *serverStream) SendMsg(m any) error {
	s.opened()
	return s.ServerStream.SendMsg(m)
}

func (s *Server) admit(ctx context.Context, server *service.Server, method string) (release func(error), err error) {
	priority := Normal
	if s.Priority != nil {
		priority = s.Priority(ctx, method)
	}
	if priority == Exempt {
		return func(error) {}, nil
	}
	release, err = server.AdmitRequest(ctx, service.Request{Route: method, Priority: int(priority)})
	if errors.Is(err, service.ErrShed) {
		// This fails only if the call has ended.
		_ = grpc.SetTrailer(ctx, metadata.Pairs(pushbackTrailer, strconv.FormatInt(service.RetryAfter.Milliseconds(), 10)))
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	return release, status.FromContextError(err).Err()
}

// Stats returns a snapshot of both limiters. Refused counts the calls shed.
func (s *Server) Stats() []flyball.Stats {
	if s.setUp() != nil {
		return nil
	}
	return []flyball.Stats{s.unary.Stats(), s.streams.Stats()}
}
