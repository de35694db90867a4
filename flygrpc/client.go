package flygrpc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/service"
)

// A Client is a pair of interceptors with a limiter for each target.
//
// ResourceExhausted, Unavailable, DeadlineExceeded and any error with a
// grpc-retry-pushback-ms trailer or a google.rpc.RetryInfo are overload: the limit falls,
// and a unary call is retried if it is idempotent, unless a service config's retryPolicy
// has already done so. The last refusal is returned as it was.
//
// The zero value is ready to use. Set no field, and make no copy, after first use.
type Client struct {
	// Key chooses a call's limiter. The default is the target of its connection.
	// A key that has been idle for five minutes is dropped.
	Key func(ctx context.Context, target, method string) string

	// Idempotent names methods, such as "/pkg.Service/Get", that are safe to repeat,
	// beyond those whose proto definition has an idempotency_level.
	Idempotent func(method string) bool

	// Options are those of [flyball.NewLimiter], for each limiter, and
	// [flyball.WithRetries]. A bad one is the error of every call.
	Options []flyball.Option

	once   sync.Once
	client *service.Client
	err    error
}

func (c *Client) setUp() error {
	c.once.Do(func() {
		c.client, c.err = service.NewClient(c.Options...)
		if c.err != nil {
			c.err = fmt.Errorf("flygrpc.Client: %w", c.err)
		}
	})
	return c.err
}

// Unary is a [grpc.UnaryClientInterceptor].
func (c *Client) Unary(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if err := c.setUp(); err != nil {
		return err
	}
	attempt, err := c.client.AttemptIn(ctx, c.key(ctx, cc, method), scopeOf(ctx, method))
	for err == nil {
		var trailer metadata.MD
		answer := invokeOnce(attempt, &trailer, func() error {
			return invoke(ctx, method, req, reply, cc, append(slices.Clip(opts), grpc.Trailer(&trailer))...)
		})
		if !attempt.MayRetry() || forbidsRetry(trailer) || !c.idempotent(method) || retriedByGRPC(cc, method, answer) {
			return answer
		}
		attempt, err = attempt.Retry()
		if err != nil && !errors.Is(err, context.Canceled) {
			return answer
		}
	}
	return unsent(err)
}

// unsent returns the status of a call that got no slot.
func unsent(err error) error {
	if errors.Is(err, service.ErrQuota) {
		return status.Error(codes.ResourceExhausted, err.Error())
	}
	return status.FromContextError(err).Err()
}

func scopeOf(ctx context.Context, method string) service.Scope {
	md, _ := metadata.FromOutgoingContext(ctx)
	return service.Scope{Credential: strings.Join(md["authorization"], " "), Route: method}
}

func invokeOnce(attempt *service.Attempt, trailer *metadata.MD, invoke func() error) error {
	defer attempt.Discard() // if invoke panics
	err := invoke()
	attempt.Release(classify(err, *trailer))
	return err
}

// Stream is a [grpc.StreamClientInterceptor]. A stream holds a slot only while it
// is opening, under a limiter apart from that of unary calls. It is never retried.
func (c *Client) Stream(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := c.setUp(); err != nil {
		return nil, err
	}
	attempt, err := c.client.AttemptIn(ctx, c.key(ctx, cc, method)+" streams", scopeOf(ctx, method))
	if err != nil {
		return nil, unsent(err)
	}
	s := &clientStream{attempt: attempt}
	s.timer = time.AfterFunc(maxOpening, func() { attempt.Release(nil) })
	s.ClientStream, err = open(ctx, desc, cc, method, opts...)
	if err != nil {
		s.opened(err, nil)
		return nil, err
	}
	return s, nil
}

type clientStream struct {
	grpc.ClientStream
	attempt *service.Attempt
	timer   *time.Timer // frees the slot of a stream that stays silent
	isOpen  bool        // it has had its first reply
}

func (s *clientStream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if err == nil {
		s.opened(nil, nil)
	} else {
		s.opened(err, s.Trailer())
	}
	return err
}

func (s *clientStream) opened(err error, trailer metadata.MD) {
	if s.isOpen {
		return
	}
	s.isOpen = true
	s.timer.Stop()
	result := classify(err, trailer)
	s.attempt.Release(result)
	s.attempt.Revise(result) // if the timer came first
}

func (c *Client) key(ctx context.Context, cc *grpc.ClientConn, method string) string {
	if c.Key != nil {
		return c.Key(ctx, cc.Target(), method)
	}
	return cc.Target()
}

func (c *Client) idempotent(method string) bool {
	return c.Idempotent != nil && c.Idempotent(method) || declaredIdempotent(method)
}

// Stats returns a snapshot of each limiter, named by its key, in order.
func (c *Client) Stats() []flyball.Stats {
	if c.setUp() != nil {
		return nil
	}
	return c.client.Stats()
}
