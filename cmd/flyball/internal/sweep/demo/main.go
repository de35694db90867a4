// Demo is the program in the README's picture. It fetches pages from a server of its
// own, on the loopback interface, which has a few workers and queues the rest.
package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/flyball-go/flyball"
)

const (
	pages   = 3000
	workers = 24
	service = 10 * time.Millisecond
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	busy := make(chan struct{}, workers)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		busy <- struct{}{}
		time.Sleep(service)
		<-busy
	}))
	defer server.Close()

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: pages}}
	return flyball.ForEach(context.Background(), make([]struct{}, pages), func(context.Context, struct{}) error {
		resp, err := client.Get(server.URL)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	}, flyball.WithName("fetch"))
}
