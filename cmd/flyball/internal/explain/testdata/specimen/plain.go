package main

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"time"
)

// each has n goroutines call f until ctx ends.
func each(ctx context.Context, n int, f func()) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			for ctx.Err() == nil {
				f()
			}
		})
	}
	wg.Wait()
}

func compute(rounds int) {
	var sum [32]byte
	for range rounds {
		sum = sha256.Sum256(sum[:])
	}
}

func cpu(ctx context.Context)     { each(ctx, 8*runtime.GOMAXPROCS(0), func() { compute(1000) }) }
func serial(ctx context.Context)  { each(ctx, 1, func() { compute(1000) }) }
func sleep(ctx context.Context)   { feed(ctx, 50, func() { time.Sleep(20 * time.Millisecond) }) }
func pool(ctx context.Context)    { feed(ctx, 8*runtime.GOMAXPROCS(0), func() { compute(10_000) }) }
func channel(ctx context.Context) { feed(ctx, 4, func() {}) }
func threads(ctx context.Context) { each(ctx, 100, func() { block(50 * time.Millisecond) }) }

// feed is a producer and n consumers on an unbuffered channel.
func feed(ctx context.Context, n int, work func()) {
	items := make(chan int)
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			for range items { // the consumers' line
				work()
			}
		})
	}
	for i := 0; ctx.Err() == nil; i++ {
		items <- i // the producer's line
	}
	close(items)
	wg.Wait()
}

// producer has workers that idle beside one busy goroutine, and funnel has them queue for one.
func producer(ctx context.Context) { relay(ctx, 1, 10_000, 4, 0) }
func funnel(ctx context.Context)   { relay(ctx, 4, 0, 1, 10_000) }

// relay has some goroutines compute and send, and others receive and compute, each for so many rounds.
func relay(ctx context.Context, senders, before, receivers, after int) {
	items := make(chan int)
	defer close(items)
	for range receivers {
		go func() {
			for range items {
				compute(after)
			}
		}()
	}
	each(ctx, senders, func() {
		compute(before)
		items <- 0
	})
}

func lines(ctx context.Context)   { hashLines(ctx, 1) }
func batches(ctx context.Context) { hashLines(ctx, 1000) }

// hashLines is the pipeline of "GO and chan": one producer of 300-byte lines, and three
// consumers that hash each five times. It sends so many at once.
func hashLines(ctx context.Context, size int) {
	batches := make(chan [][]byte)
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for batch := range batches { // the hashers' line
				for _, line := range batch {
					for range 5 {
						sum := sha1.Sum(line)
						copy(line, sum[:])
					}
				}
			}
		})
	}
	for ctx.Err() == nil {
		batch := make([][]byte, size)
		for i := range batch {
			batch[i] = make([]byte, 300)
		}
		batches <- batch // the reader's line
	}
	close(batches)
	wg.Wait()
}

func mutex(ctx context.Context)   { locked(ctx, 16, 2000, 0) }
func pair(ctx context.Context)    { locked(ctx, 2, 2000, 0) }
func counter(ctx context.Context) { locked(ctx, 16, 1, 0) }
func tally(ctx context.Context)   { locked(ctx, 16, 1, 2000) }

// locked has n goroutines compute for some rounds inside one lock, and for some outside it.
func locked(ctx context.Context, n, inside, outside int) {
	var mu sync.Mutex
	each(ctx, n, func() {
		mu.Lock() // the lock's line
		compute(inside)
		mu.Unlock()
		compute(outside)
	})
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func garbage(ctx context.Context) {
	kept := grow(18)
	each(ctx, 2*runtime.GOMAXPROCS(0), func() { grow(14) })
	runtime.KeepAlive(kept)
}

func web(ctx context.Context) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(30 * time.Millisecond) }))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 20}}
	feed(ctx, 20, func() {
		reply, err := client.Get(server.URL)
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	})
}
