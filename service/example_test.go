package service_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
	"github.com/flyball-go/flyball/service"
)

var errBusy = errors.New("busy")

// call is the whole of a client's adapter, for a protocol whose calls are safe to repeat.
func call(ctx context.Context, c *service.Client, server string, send func() error) error {
	attempt, err := c.Attempt(ctx, server)
	for err == nil {
		answer := send()
		if errors.Is(answer, errBusy) {
			attempt.Release(flyball.Overloaded(answer))
		} else {
			attempt.Release(answer)
		}
		if !attempt.MayRetry() {
			return answer
		}
		attempt, err = attempt.Retry()
	}
	return err
}

func ExampleClient() {
	client, err := service.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	sent := 0
	err = call(context.Background(), client, "db-1", func() error {
		sent++
		if sent == 1 {
			return errBusy
		}
		return nil
	})
	s := client.Stats()[0]
	fmt.Printf("%s: %d refused, %d succeeded, error %v\n", s.Name, s.Refused, s.Succeeded, err)
	// Output: db-1: 1 refused, 1 succeeded, error <nil>
}

func ExampleServer() {
	oneAtATime := flyball.WithLaw(func() law.Law { return law.Fixed(1) }) // so that the example sheds
	server, err := service.NewServer("api", time.Millisecond, oneAtATime)
	if err != nil {
		log.Fatal(err)
	}
	serve := func(ctx context.Context, handle func() error) error {
		release, err := server.Admit(ctx, 0)
		if err != nil {
			return err // for ErrShed, tell the client to come back after service.RetryAfter
		}
		defer func() { release(err) }()
		err = handle()
		return err
	}

	ctx := context.Background()
	err = serve(ctx, func() error {
		fmt.Println("second call:", serve(ctx, func() error { return nil }))
		return nil
	})
	fmt.Println("first call:", err)
	// Output:
	// second call: the server is overloaded
	// first call: <nil>
}
