package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const replicasUsage = `go run . replicas [flags]

Starts processes that each send endless requests to one loopback server, which has
60 workers, a queue and a mean time of 40 ms. They start one by one over the first
quarter of the run, and its second half is measured. It takes about three minutes.`

const (
	replicaChildName = "replica-child"

	sharedWorkers = 60
	sharedTime    = 40 * time.Millisecond

	// guessedPool is what people write when they do not measure.
	guessedPool = 32
)

// A neighbour is a process that loads a shared server for a while.
type neighbour struct {
	URL    string
	Limit  int // of a fixed pool; 0 for flyball
	Length time.Duration
}

func (n neighbour) name() string {
	if n.Limit == 0 {
		return "flyball"
	}
	return fmt.Sprint("pool of ", n.Limit)
}

// repeat runs task until the time is up.
func (n neighbour) repeat(task func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), n.Length)
	defer cancel()
	s := spec{Contender: fixed, Limit: n.Limit}
	if n.Limit == 0 {
		s.Contender = "flyball"
	}
	if err := contend(ctx, s, task); ctx.Err() == nil {
		return err
	}
	return nil
}

// spawn runs n in a process of its own, and returns how many tasks it did.
func (n neighbour) spawn(command string) (int64, error) {
	done, died, err := isolate[int64](child{command: command, answers: 1, timeout: n.Length + time.Minute}, n)
	if err != nil || died != "" {
		return 0, errors.Join(err, fmt.Errorf("%s died: %s", n.name(), died))
	}
	return done[0], nil
}

func replicasCommand(args []string) error {
	fs := newFlags(replicasUsage)
	length := fs.duration("time", 30*time.Second, time.Second, time.Hour, "how long each run lasts")
	counts := choose(fs, "replicas", "numbers of processes", []int{3, 12, 32}, strconv.Itoa)
	fs.parse(args)
	t := table{{"replicas", "each runs", "rate ÷ capacity", "in flight ÷ workers", "least share"}}
	for _, count := range *counts {
		for _, limit := range []int{0, guessedPool} {
			n := neighbour{Limit: limit, Length: *length}
			cells, err := n.crowd(count)
			if err != nil {
				return err
			}
			t.add(append([]string{strconv.Itoa(count), n.name()}, cells...)...)
		}
	}
	t.print("Replicas on one server")
	return nil
}

// crowd runs count copies of n, and measures them at the server.
func (n neighbour) crowd(count int) ([]string, error) {
	var waited atomic.Int64
	served, workers := make([]atomic.Int64, count), make(chan struct{}, sharedWorkers)
	start, half := time.Now(), n.Length/2
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		came := time.Now()
		workers <- struct{}{}
		time.Sleep(sharedTime/2 + rand.N(sharedTime))
		<-workers
		if i, err := strconv.Atoi(r.URL.RawQuery); err == nil && time.Since(start)/half == 1 {
			served[i].Add(1)
			waited.Add(int64(time.Since(came)))
		}
	}))
	defer server.Close()

	var wg sync.WaitGroup
	errs := make([]error, count)
	for i := range count {
		replica := neighbour{URL: fmt.Sprint(server.URL, "?", i), Limit: n.Limit, Length: n.Length - time.Since(start)}
		wg.Go(func() { _, errs[i] = replica.spawn(replicaChildName) })
		time.Sleep(half / 2 / time.Duration(count))
	}
	wg.Wait()

	rates := make([]float64, count)
	for i := range served {
		rates[i] = float64(served[i].Load()) / half.Seconds()
	}
	return []string{
		twoPlaces(mean(rates) * float64(count) * sharedTime.Seconds() / sharedWorkers),
		twoPlaces(float64(waited.Load()) / float64(half) / sharedWorkers),
		twoPlaces(slices.Min(rates) / mean(rates)),
	}, errors.Join(errs...)
}

func replicaChild(n neighbour) (int64, error) {
	var done atomic.Int64
	client := plainClient()
	err := n.repeat(func() error {
		resp, err := client.Get(n.URL)
		if err != nil {
			return err
		}
		done.Add(1)
		_, err = io.Copy(io.Discard, resp.Body)
		return errors.Join(err, resp.Body.Close())
	})
	return done.Load(), err
}
