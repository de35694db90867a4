// Models makes a batch of calls to a language model's API, within its quota of tokens.
//
//	go run ./examples/models [-n 300]
//
// The API is a stand-in on loopback. It announces and enforces its quota as OpenAI's
// does, with its clock sped up twentyfold. The client is told nothing of the quota.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/flyhttp"
	"github.com/flyball-go/flyball/internal/standin"
)

const speedUp = 20

func main() {
	log.SetFlags(0)
	n := flag.Uint("n", 300, "how many prompts to send")
	flag.Parse()
	if flag.NArg() > 0 || *n > 1e6 {
		log.Fatal("usage: models [-n PROMPTS], with up to a million prompts")
	}
	if err := run(int(*n), os.Stdout); err != nil {
		log.Fatal("models: ", err)
	}
}

func run(n int, out io.Writer) error {
	api := &standin.API{
		Style: standin.OpenAI, Limit: 90_000, Period: time.Minute / speedUp,
		Work: func(*http.Request) (tokens float64, takes time.Duration) {
			return 200 + 1600*rand.Float64(), (time.Second + rand.N(14*time.Second)) / speedUp
		},
	}
	server := httptest.NewServer(api)
	defer server.Close()

	prompts := make([]string, n)
	for i := range prompts {
		prompts[i] = fmt.Sprintf(`{"input": "Sum up chapter %d."}`, i+1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	answers, err := askAll(ctx, server.URL, prompts, out)
	if err != nil {
		return err
	}
	counts := api.Counts()
	fmt.Fprintf(out, "%d answers for %.0f tokens; the API refused %d calls\n", len(answers), counts.Spent, counts.Refused)
	return nil
}

// askAll is the part to copy. It prints its progress each second.
func askAll(ctx context.Context, url string, prompts []string, out io.Writer) ([]string, error) {
	transport := &flyhttp.Transport{}
	client := &http.Client{Transport: transport}
	defer client.CloseIdleConnections()

	var monitor flyball.Monitor
	defer every(time.Second, func() {
		done, total := monitor.Progress()
		for _, s := range transport.Stats() {
			fmt.Fprintf(out, "%d of %d done, %d in flight, %d refused\n", done, total, s.InFlight, s.Refused)
		}
	})()

	return flyball.Map(ctx, prompts, func(ctx context.Context, prompt string) (string, error) {
		return ask(ctx, client, url, prompt)
	}, flyball.WithMonitor(&monitor))
}

func ask(ctx context.Context, client *http.Client, url, prompt string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(prompt))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, answer)
	}
	return string(answer), err
}

// every calls f at each interval, until stop is called.
func every(interval time.Duration, f func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				f()
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}
