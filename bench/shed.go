package main

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/flyball-go/flyball/bench/workload"
)

const shedUsage = `go run . shed [flags]

Offers servers random arrivals at a fixed rate, behind flyball, failsafe-go's adaptive
limiter, a fixed limit and nothing. Most are offered three times their capacity, which
is measured first. "mixed" and "slow" are short of nothing, and should be left alone.
Latency includes any wait in a queue. The default run takes under a minute.

For long runs in fake time: go test -run ShedInFakeTime -v -shed 10m`

func shedCommand(args []string) error {
	fs := newFlags(shedUsage)
	names := collect(shedShapes, func(s shedShape) string { return s.Name })
	shapes := choose(fs, "only", fmt.Sprint("servers to run, of ", names), shedShapes, func(s shedShape) string { return s.Name })
	protocols := choose(fs, "over", "protocols to use, of [http grpc]", []string{"http", "grpc"}, itself)
	guards := choose(fs, "with", "limiters to run", shedGuards, itself)
	length := fs.duration("time", 4*time.Second, 2*time.Second, 10*time.Minute, "how long each is loaded")
	warm := fs.duration("warm", 0, 0, time.Minute, "how long each runs at half its capacity before an overload")
	load := fs.number("load", 3, 0.01, 10, "arrivals, over capacity")
	for name, value := range map[string]string{"only": "mixed,pool", "over": "http"} {
		if err := fs.Set(name, value); err != nil {
			return err
		}
		fs.Lookup(name).DefValue = value
	}
	fs.parse(args)
	plan := shedPlan{*shapes, *protocols, *guards, *warm, *length, *load, inChild(workload.Calibrate())}
	results, err := plan.run()
	if err != nil {
		return err
	}
	fmt.Printf("%s.\n%s", platform(), shedTables(results))
	return nil
}

// A shedPlan is a comparison of limiters.
type shedPlan struct {
	shapes            []shedShape
	protocols, guards []string
	warm, length      time.Duration
	load              float64
	serve             func(shedServer, func(shedSender)) error // lends a new server
}

// A shedResult is what became of the requests to one server.
type shedResult struct {
	shedServer
	shed, lost float64 // shares of the requests
	quickP99   float64 // seconds, for a server that is short of nothing

	// For an overloaded one, from its second second on: over capacity, and over the unloaded p99.
	goodput, slowdown float64
}

func (p shedPlan) run() (results []shedResult, _ error) {
	for _, shape := range p.shapes {
		for _, protocol := range p.protocols {
			server := shedServer{Shape: shape, Protocol: protocol, Guard: "none", Half: p.warm + p.length/2}
			capacity, unloaded, err := p.calibrate(server)
			if err != nil {
				return nil, err
			}
			for _, server.Guard = range p.guards {
				log.Print(shape.Name, " ", protocol, " ", server.Guard)
				r, err := p.measure(server, capacity, unloaded)
				if err != nil {
					return nil, err
				}
				results = append(results, r)
			}
		}
	}
	return results, nil
}

// calibrate returns the requests that a server can do in a second, and its unloaded p99.
func (p shedPlan) calibrate(server shedServer) (capacity, unloaded float64, err error) {
	s := server.Shape
	if s.roomy() {
		return 0, 0, nil
	}
	server.Half = time.Hour
	clients := 2 * s.Workers
	if s.Kind == thrashes {
		clients = s.Workers
	}
	err = p.serve(server, func(send shedSender) {
		_, took := keepBusy(send, max(s.Workers*3/4, 1), time.Second, s.work) // none waits for a worker
		unloaded = p99(took)
		capacity, _ = keepBusy(send, clients, 2*time.Second, shedShape{Mean: s.Mean}.work)
	})
	if err == nil && capacity == 0 {
		err = fmt.Errorf("the %s server did not answer", s.Name)
	}
	return capacity, unloaded, err
}

func (p shedPlan) measure(server shedServer, capacity, unloaded float64) (shedResult, error) {
	s, end := server.Shape, p.warm+p.length
	arrivals, timeout := s.arrivals(s.Rate, 0, p.length), roomyTimeout
	if !s.roomy() {
		arrivals, timeout = append(s.arrivals(capacity/2, 0, p.warm), s.arrivals(p.load*capacity, p.warm, end)...), clientTimeout
	}
	if err := p.serve(server, func(send shedSender) { openLoop(send, arrivals, timeout) }); err != nil {
		return shedResult{}, err
	}
	r := shedResult{shedServer: server}
	from := p.warm + time.Second
	var done time.Duration
	var took, quick []float64
	for _, a := range arrivals {
		switch {
		case a.err == nil:
			if a.answered >= from && a.answered < end {
				done += a.work
			}
			if a.due >= from {
				took = append(took, (a.answered - a.due).Seconds())
			}
			if a.work <= s.Mean {
				quick = append(quick, (a.answered - a.due).Seconds())
			}
		case errors.Is(a.err, errTooBusy):
			r.shed += 1 / float64(len(arrivals))
		default:
			r.lost += 1 / float64(len(arrivals))
		}
	}
	possible := (end - from).Seconds()
	if s.Kind == shrinks {
		possible -= (end - max(server.Half, from)).Seconds() * (1 - 1.0/shrinkBy)
	}
	r.quickP99, r.goodput, r.slowdown = p99(quick), done.Seconds()/(capacity*s.Mean.Seconds()*possible), p99(took)/unloaded
	return r, nil
}

func shedTables(results []shedResult) (text string) {
	roomy := table{{"server", "over", "limiter", "shed", "timed out", "p99 of the quickest kind"}}
	overloaded := table{{"server", "over", "limiter", "shed", "timed out", "goodput", "p99"}}
	for _, r := range results {
		row := []string{r.Shape.Name, r.Protocol, r.Guard, number("%.1f%%", 100*r.shed), number("%.1f%%", 100*r.lost)}
		if r.Shape.roomy() {
			roomy.add(append(row, number("%.1f ms", 1e3*r.quickP99))...)
		} else {
			overloaded.add(append(row, twoPlaces(r.goodput), number("%.1f×", r.slowdown))...)
		}
	}
	if len(roomy) > 1 {
		text += fmt.Sprintf("\nShort of nothing. Clients wait for %v.\n\n%v", roomyTimeout, &roomy)
	}
	if len(overloaded) > 1 {
		text += fmt.Sprintf("\nOverloaded. Clients wait for %v. From the second second on, goodput is over capacity (target 0.9),\n"+
			"and p99 is of successes, over unloaded (target 4).\n\n%v", clientTimeout, &overloaded)
	}
	return text
}

func p99(xs []float64) float64 { return quantile(xs, 0.99) }
