package main

import (
	"time"

	"github.com/flyball-go/flyball/bench/workload"
	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

// refusalTime is what the simulated call to a rejecting server takes. The real
// one is all but free, but a clock that never moved would refuse for ever.
const refusalTime = 10 * time.Microsecond

var simulated = []workload.Family{
	workload.CPU, workload.HTTP, workload.Tail, workload.Thrash, workload.Fragile, workload.Reject, workload.Shift,
}

// likeness builds a workload in the simulator from its parameters alone. Nothing
// is fitted to the real results, so timers are exact and HTTP costs no CPU.
func likeness(p workload.Params, cores int, seed uint64) *sim.World {
	w := sim.New(seed)
	w.Machine.Cores = cores
	first := p.Steady()[0]
	times := sim.Constant(first.Service)
	if p.Sigma > 0 {
		times = sim.LogNormal(first.Service, p.Sigma)
	} else if p.Jitter {
		times = sim.Uniform(first.Service, 0.5)
	}
	switch p.Family {
	case workload.CPU:
		w.Route = []sim.Station{&sim.Compute{Time: times}}
	case workload.HTTP, workload.Tail:
		w.Route = []sim.Station{&sim.Queue{Workers: p.K, Time: times}}
	case workload.Reject:
		w.Route = []sim.Station{&sim.Delay{Time: sim.Constant(refusalTime)}, &sim.Cap{Max: p.K}, &sim.Delay{Time: times}}
	default:
		w.Route = []sim.Station{thrashing(w, p, times)}
	}
	return w
}

// thrashing puts a shift of latency in the curve, so that on a sharing server it
// reaches the tasks in flight, as it does on the real one.
func thrashing(w *sim.World, p workload.Params, times sim.Times) sim.Station {
	parts := p.Steady()
	curve := func(n int) float64 {
		now := parts[min(int(w.Now()/workload.PhaseLength), len(parts)-1)]
		return sim.Thrash(now.K, p.Power)(n) * float64(now.Service) / float64(parts[0].Service)
	}
	if p.Sharing {
		return &sim.Shared{Curve: curve, Time: times}
	}
	return &sim.Crowded{Curve: curve, Time: times}
}

// simulate returns a law's goodput in each window. A window starts at zero or
// where the one before it ends.
func simulate(w *sim.World, l law.Law, windows []window) []float64 {
	w.Join(l, sim.Endless)
	var sum sim.Stats
	return collect(windows, func(win window) float64 {
		if win.From > 0 {
			sum = sim.Stats{}
		}
		s := w.Run(win.To - w.Now())
		sum.Took += s.Took
		sum.Attempts += s.Attempts
		sum.Succeeded += s.Succeeded
		return sum.Goodput()
	})
}
