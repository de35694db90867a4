package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/flyball-go/flyball/flygrpc"
	"github.com/flyball-go/flyball/flyhttp"
)

const shedChildName = "shed-child"

var shedGuards = []string{"flyball", "failsafe-go", "fixed", "none"}

// A shedServer is a server behind a limiter.
type shedServer struct {
	Shape           shedShape
	Protocol, Guard string
	Half            time.Duration // of the run, from its first request
	HashRate        float64
}

// peer returns a limiter other than flyball. Each sheds at once when it is full, as
// failsafe-go does by default.
func (s shedServer) peer() func() (done func(), ok bool) {
	switch s.Guard {
	case "failsafe-go":
		l := adaptivelimiter.NewWithDefaults[struct{}]()
		return func() (func(), bool) {
			permit, ok := l.TryAcquirePermit()
			return func() { permit.Record() }, ok
		}
	case "fixed":
		slots := semaphore.NewWeighted(int64(s.Shape.Fixed))
		return func() (func(), bool) { return func() { slots.Release(1) }, slots.TryAcquire(1) }
	}
	return func() (func(), bool) { return func() {}, true }
}

func (s shedServer) handler() http.Handler {
	backend, admit := s.backend(), s.peer()
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		done, ok := admit()
		if !ok {
			http.Error(w, "overloaded", http.StatusServiceUnavailable)
			return
		}
		defer done()
		work, _ := time.ParseDuration(r.URL.RawQuery) // the sender wrote it
		backend(r.Context(), work)
	})
	if s.Guard == "flyball" {
		return new(flyhttp.Middleware).Wrap(h)
	}
	return h
}

func (s shedServer) interceptor() grpc.UnaryServerInterceptor {
	if s.Guard == "flyball" {
		return new(flygrpc.Server).Unary
	}
	admit := s.peer()
	return func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		done, ok := admit()
		if !ok {
			return nil, status.Error(codes.Unavailable, "overloaded")
		}
		defer done()
		return handle(ctx, req)
	}
}

// A workService borrows the health service's messages, and is asked for work by name.
type workService struct {
	health.UnimplementedHealthServer
	backend func(context.Context, time.Duration)
}

func (s workService) Check(ctx context.Context, r *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	work, err := time.ParseDuration(r.GetService())
	s.backend(ctx, work)
	return &health.HealthCheckResponse{}, err
}

// inChild runs each server in a process of its own.
func inChild(hashRate float64) func(shedServer, func(shedSender)) error {
	return func(s shedServer, load func(shedSender)) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		s.HashRate = hashRate
		spec, err := json.Marshal(s)
		if err != nil {
			return err
		}
		ctx, kill := context.WithCancel(context.Background())
		defer kill()
		cmd := exec.CommandContext(ctx, self, shedChildName, string(spec))
		cmd.Stderr = os.Stderr
		if _, err := cmd.StdinPipe(); err != nil { // it ends when this closes, should we crash
			return err
		}
		out, err := cmd.StdoutPipe()
		if err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		address, err := bufio.NewReader(out).ReadString('\n')
		if err == nil {
			err = s.dial(strings.TrimSpace(address), load)
		}
		kill()
		_ = cmd.Wait() // it was killed
		return err
	}
}

func (s shedServer) dial(address string, load func(shedSender)) error {
	if s.Protocol == "http" {
		client := plainClient()
		client.Timeout = 0 // each request has its own
		defer client.CloseIdleConnections()
		load(func(ctx context.Context, work time.Duration) error {
			code, _ := get(ctx, client, "http://"+address+"/?"+work.String())
			return httpOutcome(code)
		})
		return nil
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	load(func(ctx context.Context, work time.Duration) error {
		_, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{Service: work.String()})
		return grpcOutcome(err)
	})
	return nil
}

func httpOutcome(code int) error {
	switch code {
	case http.StatusOK:
		return nil
	case http.StatusServiceUnavailable:
		return errTooBusy
	}
	return fmt.Errorf("status %d", code)
}

func grpcOutcome(err error) error {
	if status.Code(err) == codes.Unavailable {
		return errTooBusy
	}
	return err
}

func shedChild(args []string) error {
	var s shedServer
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &s) != nil {
		return fmt.Errorf("%s is for shed to run", shedChildName)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() {
		if s.Protocol == "http" {
			ended <- http.Serve(listener, s.handler())
			return
		}
		server := grpc.NewServer(grpc.UnaryInterceptor(s.interceptor()))
		health.RegisterHealthServer(server, workService{backend: s.backend()})
		ended <- server.Serve(listener)
	}()
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin)
		ended <- err
	}()
	fmt.Println(listener.Addr())
	return <-ended
}
