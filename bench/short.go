package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
)

const shortUsage = `go run . short [flags]

Times loops over 5 to 50 waits of 10 ms, as a request handler would make them:
x/sync's errgroup with no limit, ForEach with one Limiter shared by calls of all
sizes, and ForEach from cold. No call is left out as a warm-up.`

var shortSizes = []int{5, 10, 20, 50}

// A fanOut is a way to make n waits.
type fanOut struct {
	name string
	call func(n int) error
}

func fanOuts() []fanOut {
	wait := func(context.Context, struct{}) error {
		time.Sleep(10 * time.Millisecond)
		return nil
	}
	ctx, shared := context.Background(), flyball.NewLimiter()
	return []fanOut{
		{"x/sync errgroup", func(n int) error {
			g, ctx := errgroup.WithContext(ctx)
			for range n {
				g.Go(func() error { return wait(ctx, struct{}{}) })
			}
			return g.Wait()
		}},
		{"flyball, shared", func(n int) error {
			return flyball.ForEach(ctx, make([]struct{}, n), wait, flyball.WithLimiter(shared))
		}},
		{"flyball, cold", func(n int) error { return flyball.ForEach(ctx, make([]struct{}, n), wait) }},
	}
}

func shortCommand(args []string) error {
	fs := newFlags(shortUsage)
	calls := fs.count("calls", 200, "calls of each size by each contender")
	callers := fs.count("callers", 1, "handlers making calls at once")
	fs.parse(args)
	contenders := fanOuts()
	times, err := timeCalls(contenders, *calls, *callers)
	if err != nil {
		return err
	}
	t := &table{{"waits", "contender", "p50", "p99", "max", "p99 ÷ errgroup's"}}
	for _, n := range shortSizes {
		reference := quantile(times[callKind{contenders[0].name, n}], 0.99)
		for _, c := range contenders {
			ms := times[callKind{c.name, n}]
			at := func(q float64) string { return number("%.1f ms", quantile(ms, q)) }
			t.add(strconv.Itoa(n), c.name, at(0.5), at(0.99), at(1), twoPlaces(quantile(ms, 0.99)/reference))
		}
	}
	fmt.Printf("%s; %d calls each, %d at a time.\n\n%v", platform(), *calls, *callers, t)
	return nil
}

type callKind struct {
	contender string
	size      int
}

// timeCalls returns milliseconds for each call. Contenders take turns, and
// sizes are shuffled so that a shared Limiter can't settle on one.
func timeCalls(contenders []fanOut, calls, callers int) (map[callKind][]float64, error) {
	var mu sync.Mutex
	times := map[callKind][]float64{}
	var g errgroup.Group
	g.SetLimit(callers)
	order := rand.New(rand.NewPCG(1, 0)).Perm(calls * len(shortSizes))
	for i, pick := range order {
		if i%100 == 0 {
			log.Printf("[%d/%d rounds]", i, len(order))
		}
		n := shortSizes[pick%len(shortSizes)]
		g.Go(func() error {
			for _, c := range contenders {
				start := time.Now()
				if err := c.call(n); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
				took, kind := time.Since(start), callKind{c.name, n}
				mu.Lock()
				times[kind] = append(times[kind], 1000*took.Seconds())
				mu.Unlock()
			}
			return nil
		})
	}
	err := g.Wait()
	return times, err
}
