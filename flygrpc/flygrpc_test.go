package flygrpc

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/flyball-go/flyball"
)

const ms = time.Millisecond

// handler is a health service that runs itself for each call. A watch of "silent" sends nothing.
type handler struct {
	pb.UnimplementedHealthServer
	run func(context.Context) error
}

func (h handler) Check(ctx context.Context, _ *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	return &pb.HealthCheckResponse{}, h.run(ctx)
}

func (h handler) Watch(req *pb.HealthCheckRequest, s pb.Health_WatchServer) error {
	err := h.run(s.Context())
	if err == nil && req.GetService() != "silent" {
		err = s.Send(&pb.HealthCheckResponse{})
	}
	if err == nil {
		<-s.Context().Done()
	}
	return err
}

// connect joins a real server and client in memory, where time can be fake.
func connect(t *testing.T, c *Client, s *Server, run func(context.Context) error) pb.HealthClient {
	listener := bufconn.Listen(1 << 20)
	server := grpc.NewServer(grpc.UnaryInterceptor(s.Unary), grpc.StreamInterceptor(s.Stream), grpc.MaxRecvMsgSize(1000))
	pb.RegisterHealthServer(server, handler{run: run})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:///a", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithUnaryInterceptor(c.Unary), grpc.WithStreamInterceptor(c.Stream))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return pb.NewHealthClient(conn)
}

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func always(string) bool            { return true }
func nothing(context.Context) error { return nil }

func TestWhatIsOverload(t *testing.T) {
	for _, c := range []struct {
		code           codes.Code
		pushback       string
		safe           bool
		calls, refused int64
		wait           time.Duration
	}{
		{codes.NotFound, "", true, 1, 0, 0},
		{codes.Internal, "", true, 1, 0, 0},
		{codes.Unavailable, "", false, 1, 1, 0},
		{codes.Unavailable, "", true, 2, 1, 0},
		{codes.ResourceExhausted, "", true, 2, 1, 0},
		{codes.DeadlineExceeded, "", true, 2, 1, 0},
		{codes.Aborted, "2500", true, 2, 1, 2500 * ms},
		{codes.Unavailable, "-1", true, 1, 1, 0},
		{codes.Unavailable, "soon", true, 1, 1, 0},
		{codes.Unavailable, "60000", true, 1, 1, 0}, // past the deadline
		{codes.Unavailable, "99999999999999999999999", true, 1, 1, 0},
	} {
		bubble(t, fmt.Sprint(c), func(t *testing.T) {
			var calls atomic.Int64
			limits := &Client{Idempotent: func(string) bool { return c.safe }}
			client := connect(t, limits, &Server{}, func(ctx context.Context) error {
				if calls.Add(1) > 1 {
					return nil
				}
				if c.pushback != "" {
					_ = grpc.SetTrailer(ctx, metadata.Pairs(pushbackTrailer, c.pushback))
				}
				return status.Error(c.code, "no")
			})
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			start := time.Now()
			_, err := client.Check(ctx, &pb.HealthCheckRequest{})
			want := map[int64]codes.Code{1: c.code, 2: codes.OK}[c.calls]
			waited, s := time.Since(start), limits.Stats()[0]
			if status.Code(err) != want || calls.Load() != c.calls || s.Refused != c.refused || waited < c.wait || waited > c.wait+20*ms {
				t.Errorf("got %v after %d calls and %v, with %+v", err, calls.Load(), waited, s)
			}
		})
	}
}

func TestLargeMessageIsNotOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := &Client{Idempotent: always}
		client := connect(t, limits, &Server{}, nothing)
		for _, most := range []int{100, 1 << 20} { // the client's limit, then the server's
			_, err := client.Check(t.Context(), &pb.HealthCheckRequest{Service: strings.Repeat("x", 2000)}, grpc.MaxCallSendMsgSize(most))
			if s := limits.Stats()[0]; status.Code(err) != codes.ResourceExhausted || s.Refused != 0 {
				t.Errorf("got %v with %+v", err, s)
			}
		}
	})
}

func TestContextEnds(t *testing.T) {
	for code, refused := range map[codes.Code]int64{codes.Canceled: 0, codes.DeadlineExceeded: 1} {
		bubble(t, code.String(), func(t *testing.T) {
			limits := &Client{Idempotent: always}
			client := connect(t, limits, &Server{}, func(context.Context) error {
				<-t.Context().Done()
				return nil
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if code == codes.Canceled {
				time.AfterFunc(ms, cancel)
			}
			_, err := client.Check(ctx, &pb.HealthCheckRequest{})
			if s := limits.Stats()[0]; status.Code(err) != code || s.Refused != refused || s.InFlight != 0 {
				t.Errorf("got %v with %+v", err, s)
			}
		})
	}
}

var registerStore = sync.OnceValue(func() error {
	method := func(name string, level descriptorpb.MethodOptions_IdempotencyLevel) *descriptorpb.MethodDescriptorProto {
		return &descriptorpb.MethodDescriptorProto{
			Name: &name, InputType: new("Item"), OutputType: new("Item"),
			Options: &descriptorpb.MethodOptions{IdempotencyLevel: &level},
		}
	}
	file, err := protodesc.NewFile(&descriptorpb.FileDescriptorProto{
		Name: new("store.proto"), Package: new("shop"),
		MessageType: []*descriptorpb.DescriptorProto{{Name: new("Item")}},
		Service: []*descriptorpb.ServiceDescriptorProto{{Name: new("Store"), Method: []*descriptorpb.MethodDescriptorProto{
			method("Get", descriptorpb.MethodOptions_NO_SIDE_EFFECTS),
			method("Put", descriptorpb.MethodOptions_IDEMPOTENT),
			method("Add", descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN),
		}}},
	}, nil)
	if err != nil {
		return err
	}
	return protoregistry.GlobalFiles.RegisterFile(file)
})

func TestDeclaredIdempotent(t *testing.T) {
	if err := registerStore(); err != nil {
		t.Fatal(err)
	}
	for method, want := range map[string]bool{
		"/shop.Store/Get": true, "/shop.Store/Put": true, "/shop.Store/Add": false, "/shop.Store/Other": false,
		"/shop.Item": false, "": false, pb.Health_Check_FullMethodName: false,
	} {
		if got := new(Client).idempotent(method); got != want {
			t.Errorf("%q: got %v", method, got)
		}
	}
}

func TestStreamsHoldNoSlot(t *testing.T) {
	for _, service := range []string{"talkative", "silent"} {
		bubble(t, service, func(t *testing.T) {
			const n = 300
			var opened atomic.Int64
			limits, guard := &Client{}, &Server{}
			client := connect(t, limits, guard, func(context.Context) error {
				opened.Add(1)
				return nil
			})
			for range n {
				go func() {
					if stream, err := client.Watch(t.Context(), &pb.HealthCheckRequest{Service: service}); err == nil {
						_, _ = stream.Recv()
					}
				}()
			}
			time.Sleep(3 * time.Second)
			if _, err := client.Check(t.Context(), &pb.HealthCheckRequest{}); err != nil || opened.Load() != n+1 {
				t.Errorf("%d calls began, error %v", opened.Load(), err)
			}
			for _, stats := range [][]flyball.Stats{limits.Stats(), guard.Stats()} {
				if unary, streams := stats[0], stats[1]; unary.Succeeded != 1 || streams.Succeeded != n || streams.InFlight != 0 {
					t.Errorf("got %+v", stats)
				}
			}
		})
	}
}

func TestRefusedStreamIsOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := &Client{Idempotent: always}
		client := connect(t, limits, &Server{}, func(context.Context) error { return status.Error(codes.Unavailable, "no") })
		stream, err := client.Watch(t.Context(), &pb.HealthCheckRequest{})
		if err == nil {
			_, err = stream.Recv()
		}
		if s := limits.Stats()[0]; status.Code(err) != codes.Unavailable || s.Refused != 1 || s.InFlight != 0 {
			t.Errorf("got %v with %+v", err, s)
		}
	})
}

func TestServerSheds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guard := &Server{MaxWait: 100 * ms, Options: []flyball.Option{flyball.WithMax(1)}, Priority: func(ctx context.Context, _ string) Priority {
			if len(metadata.ValueFromIncomingContext(ctx, "probe")) > 0 {
				return Exempt
			}
			return Normal
		}}
		client := connect(t, &Client{Options: []flyball.Option{flyball.WithMin(10)}}, guard, func(context.Context) error {
			time.Sleep(time.Minute)
			return nil
		})
		go func() { _, _ = client.Check(t.Context(), &pb.HealthCheckRequest{}) }()
		synctest.Wait()
		var trailer metadata.MD
		_, err := client.Check(t.Context(), &pb.HealthCheckRequest{}, grpc.Trailer(&trailer))
		if status.Code(err) != codes.Unavailable || fmt.Sprint(trailer[pushbackTrailer]) != "[1000]" || guard.Stats()[0].Refused != 1 {
			t.Errorf("got %v with %v", err, trailer)
		}
		if _, err := client.Check(metadata.AppendToOutgoingContext(t.Context(), "probe", "1"), &pb.HealthCheckRequest{}); err != nil {
			t.Errorf("an exempt call got %v", err)
		}
	})
}

func TestPanicFreesTheSlot(t *testing.T) {
	guard := &Server{}
	defer func() {
		if v, s := recover(), guard.Stats()[0]; v != "boom" || s.InFlight != 0 {
			t.Errorf("recovered %v with %+v", v, s)
		}
	}()
	_, _ = guard.Unary(t.Context(), nil, &grpc.UnaryServerInfo{}, func(context.Context, any) (any, error) { panic("boom") })
}

func TestBadOption(t *testing.T) {
	bad := []flyball.Option{flyball.WithMax(0)}
	for side, client := range map[string]pb.HealthClient{
		"Client": connect(t, &Client{Options: bad}, &Server{}, nothing),
		"Server": connect(t, &Client{}, &Server{Options: bad}, nothing),
	} {
		if _, err := client.Check(t.Context(), &pb.HealthCheckRequest{}); !strings.Contains(fmt.Sprint(err), side+": WithMax must be positive") {
			t.Errorf("%s: got %v", side, err)
		}
	}
}
