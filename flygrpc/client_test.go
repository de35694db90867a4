package flygrpc

import (
	"context"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/flyball-go/flyball"
)

// dialPlain is connect for a server with no interceptors.
func dialPlain(t *testing.T, c *Client, run func(context.Context) error, opts ...grpc.DialOption) pb.HealthClient {
	listener := bufconn.Listen(1 << 20)
	server := grpc.NewServer()
	pb.RegisterHealthServer(server, handler{run: run})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///a", append(opts, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithUnaryInterceptor(c.Unary), grpc.WithStreamInterceptor(c.Stream))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return pb.NewHealthClient(conn)
}

func TestRetryInfo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var calls atomic.Int64
		client := dialPlain(t, &Client{Idempotent: always}, func(context.Context) error {
			if calls.Add(1) > 1 {
				return nil
			}
			s, _ := status.New(codes.ResourceExhausted, "quota").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(20 * time.Second)})
			return s.Err()
		})
		time.AfterFunc(time.Second, func() {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			if _, err := client.Check(ctx, &pb.HealthCheckRequest{}); status.Code(err) != codes.ResourceExhausted || time.Since(start) > time.Second {
				t.Errorf("a call that could not wait got %v after %v", err, time.Since(start))
			}
		})
		_, err := client.Check(t.Context(), &pb.HealthCheckRequest{})
		if err != nil || calls.Load() != 2 || time.Since(start).Round(time.Second) != 20*time.Second {
			t.Errorf("got %v after %d calls and %v", err, calls.Load(), time.Since(start))
		}
	})
}

func TestOtherWordsForTooLarge(t *testing.T) {
	for _, message := range []string{
		"Received message exceeds the maximum configured message size.", // .NET
		"message size 2000 is larger than configured max 1000",          // connect-go
	} {
		if flyball.IsOverloaded(classify(status.Error(codes.ResourceExhausted, message), nil)) {
			t.Errorf("%q is taken for overload", message)
		}
	}
}

func TestStreamRefusedLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := &Client{}
		client := dialPlain(t, limits, func(ctx context.Context) error {
			time.Sleep(5 * time.Second)
			_ = grpc.SetTrailer(ctx, metadata.Pairs(pushbackTrailer, "3000"))
			return status.Error(codes.Unavailable, "no")
		})
		stream, err := client.Watch(t.Context(), &pb.HealthCheckRequest{})
		if err == nil {
			_, err = stream.Recv()
		}
		if s := limits.Stats()[0]; status.Code(err) != codes.Unavailable || s.Refused != 1 || s.Succeeded != 0 || s.Paused != 3*time.Second {
			t.Errorf("got %v with %+v", err, s)
		}
	})
}

func TestRetryPolicyIsNotMultiplied(t *testing.T) {
	const config = `{"methodConfig": [{"name": [{"service": "grpc.health.v1.Health"}], "retryPolicy": {
		"maxAttempts": 5, "initialBackoff": "0.01s", "maxBackoff": "1s", "backoffMultiplier": 2, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`
	for code, want := range map[codes.Code]int64{codes.Unavailable: 5, codes.ResourceExhausted: 11} {
		bubble(t, code.String(), func(t *testing.T) {
			var calls atomic.Int64
			client := dialPlain(t, &Client{Idempotent: always}, func(context.Context) error {
				calls.Add(1)
				return status.Error(code, "no")
			}, grpc.WithDefaultServiceConfig(config))
			if _, err := client.Check(t.Context(), &pb.HealthCheckRequest{}); status.Code(err) != code || calls.Load() != want {
				t.Errorf("got %v after %d calls, want %d", err, calls.Load(), want)
			}
		})
	}
}

func TestBrokenItemsSlowNoOthers(t *testing.T) {
	// run returns when the last healthy call ended.
	run := func(brokenEvery int) (took time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			workers := make(chan struct{}, 20)
			var next, last atomic.Int64
			start := time.Now()
			client := dialPlain(t, &Client{Idempotent: always}, func(ctx context.Context) error {
				if item, _ := strconv.Atoi(metadata.ValueFromIncomingContext(ctx, "item")[0]); item%brokenEvery == 0 {
					return status.Error(codes.Unavailable, "no")
				}
				workers <- struct{}{}
				time.Sleep(20 * ms)
				<-workers
				last.Store(int64(time.Since(start)))
				return nil
			})
			_ = flyball.ForEach(t.Context(), make([]int, 1000), func(ctx context.Context, _ int) error {
				_, _ = client.Check(metadata.AppendToOutgoingContext(ctx, "item", strconv.Itoa(int(next.Add(1)))), &pb.HealthCheckRequest{})
				return nil
			}, flyball.WithLimiter(flyball.NewLimiter()))
			took = time.Duration(last.Load())
		})
		return took
	}
	share := 3 * run(1e6).Seconds() / (run(100) + run(100) + run(100)).Seconds()
	t.Logf("%.2f of the healthy pace", share)
	if share < 0.85 {
		t.Fail()
	}
}
