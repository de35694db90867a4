package main

import (
	"fmt"
	"log"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const shedUsage = `go run . shed [flags]

Offers a cold HTTP server three times its capacity, at a fixed rate of random
arrivals, behind flyhttp's middleware, failsafe-go's adaptive limiter and nothing.
Capacity and unloaded latency are measured first, with no limiter. Clients give up
after two seconds. Latency includes any wait in a queue. It takes under two minutes.`

func shedCommand(args []string) error {
	fs := newFlags(shedUsage)
	shapes := choose(fs, "only", "servers to run", shedShapes, func(s shedShape) string { return s.name })
	guards := choose(fs, "with", "limiters to run", []string{"flyball", "failsafe-go", "none"}, itself)
	length := fs.duration("time", 7*time.Second, time.Second, 10*time.Minute, "how long each is loaded")
	load := fs.number("load", 3, 0.01, 10, "arrivals, over capacity")
	fs.parse(args)
	t := &table{{"server", "capacity", "unloaded p99", "limiter", "shed", "goodput", "p99", "goodput, second half", "p99, second half"}}
	hashRate := workload.Calibrate()
	for _, s := range *shapes {
		if err := s.run(t, *guards, hashRate, *load, *length); err != nil {
			return err
		}
	}
	fmt.Printf("%s. Goodput is over capacity (target 0.9), and p99 is of successes, over unloaded (target 4).\n\n%v", platform(), t)
	return nil
}

func (s shedShape) run(t *table, guards []string, hashRate, load float64, length time.Duration) error {
	var capacity float64
	var unloaded []float64
	err := s.serve("none", hashRate, func(url string) {
		_, unloaded = closedLoop(url, max(s.workers*3/4, 1), time.Second) // none waits for a worker
		capacity, _ = closedLoop(url+evenPath, 2*max(s.workers, 1), 2*time.Second)
	})
	if err != nil {
		return err
	}
	if capacity == 0 || len(unloaded) == 0 {
		return fmt.Errorf("the %s server did not answer", s.name)
	}
	for _, guard := range guards {
		log.Print(s.name, " ", guard)
		var arrivals []arrival
		if err := s.serve(guard, hashRate, func(url string) { arrivals = openLoop(url, load*capacity, length) }); err != nil {
			return err
		}
		shed := mean(collect(arrivals, func(a arrival) float64 { return float64(a.status / 500) }))
		row := []string{s.name, number("%.0f/s", capacity), number("%.1f ms", 1e3*p99(unloaded)), guard, number("%.1f%%", 100*shed)}
		for _, from := range []time.Duration{0, length / 2} {
			rate, took := served(arrivals, from, length)
			row = append(row, twoPlaces(rate/capacity), number("%.1f×", p99(took)/p99(unloaded)))
		}
		t.add(row...)
	}
	return nil
}

func p99(xs []float64) float64 { return quantile(xs, 0.99) }
