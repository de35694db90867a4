package flyhttp_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/flyball-go/flyball/flyhttp"
)

func ExampleTransport() {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()

	transport := &flyhttp.Transport{}
	client := &http.Client{Transport: transport}
	resp, err := client.Get(server.URL)
	if err != nil {
		log.Print(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status, "after", transport.Stats()[0].Refused, "refusals")
	// Output: 200 OK after 2 refusals
}

func ExampleMiddleware() {
	guard := &flyhttp.Middleware{Priority: func(r *http.Request) flyhttp.Priority {
		if r.URL.Path == "/healthz" {
			return flyhttp.Exempt
		}
		return flyhttp.Normal
	}}
	handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }))

	for _, path := range []string{"/", "/healthz"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	fmt.Println(guard.Stats()[0].Succeeded, "went through the limiter")
	// Output: 1 went through the limiter
}
