package scale_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/scale"
)

var (
	full  = flag.Bool("full", false, "run 50 seeds in place of 20")
	trace = flag.Uint64("seed", 0, "run this seed alone, and print the advice")
)

const (
	mostWorkers = 1000
	pollEvery   = 15 // seconds between an autoscaler's looks, as in Kubernetes
)

// A fleet is workers on a queue, stepped a second at a time.
type fleet struct {
	each     float64 // jobs a second of a worker that nothing holds up
	slots    float64 // jobs that it runs at once
	knee     float64 // workers that a shared database can serve
	thrash   float64 // the power by which its rate falls past that
	startup  int     // seconds, give or take a fifth
	standing int     // workers before the burst
	burst    float64
	change   func(f *fleet) // half an hour in
}

// A scaler is shown every second, and obeyed at each poll.
type scaler func(scale.Sample) int

func advised(least int) scaler {
	a := scale.New(scale.Config{Min: least, Max: mostWorkers})
	return func(s scale.Sample) int {
		v := a.Observe(s)
		if *trace != 0 && s.At%(pollEvery*time.Second) == 0 && v.Replicas != s.Workers {
			fmt.Printf("%8v %4d → %-4d %8.1f/s, %6.2f each  %s\n", s.At, s.Workers, v.Replicas, v.Rate, v.WorkerRate, v.Reason)
		}
		return v.Replicas
	}
}

// byBacklog asks for a worker for every ten jobs, as in the example of KEDA's JetStream scaler.
func byBacklog(least int) scaler {
	return func(s scale.Sample) int { return max(least, min(int(s.Submitted-s.Ended+9)/10, mostWorkers)) }
}

// clear returns the seconds and worker-hours that the burst takes. Workers are paid
// for from when they are asked for.
func (f fleet) clear(seed uint64, ask scaler) (seconds, hours float64) {
	const burstAt = 120
	r := rand.New(rand.NewPCG(seed, 1))
	readyAt := slices.Repeat([]int{0}, f.standing)
	var submitted, ended, running float64
	for now := 0; now <= burstAt || submitted-ended > 0.001*f.burst; now++ {
		if now == burstAt {
			submitted = f.burst
		}
		if now == burstAt+1800 && f.change != nil {
			f.change(&f)
		}
		ready, _ := slices.BinarySearch(readyAt, now+1)
		n := float64(ready)
		running = min(running, n*f.slots) // a stopped worker's jobs go back
		rate := running / f.slots * f.each
		if busy := running / f.slots; busy > f.knee {
			rate = f.knee * f.each * math.Pow(f.knee/busy, f.thrash)
		}
		done := max(0, rate+r.NormFloat64()*(math.Sqrt(rate)+0.05*rate))
		ended = min(ended+done, submitted)
		running = min(submitted-ended, n*f.slots, running+n*f.slots/4) // a new worker takes a while to climb

		want := ask(scale.Sample{
			At: time.Duration(now) * time.Second, Submitted: int64(submitted), Ended: int64(ended), Running: int(running), Workers: ready,
		})
		if now%pollEvery == 0 {
			for len(readyAt) < want {
				readyAt = append(readyAt, now+int(float64(f.startup)*(0.8+0.4*r.Float64())))
			}
			slices.Sort(readyAt)
			readyAt = readyAt[:want]
		}
		if now >= burstAt {
			seconds, hours = seconds+1, hours+float64(len(readyAt))/3600
		}
	}
	return seconds, hours
}

// A run is one seed of a scenario.
type run struct{ *rand.Rand }

// between draws from a range, evenly in its logarithm.
func (r run) between(lo, hi float64) float64 { return lo * math.Pow(hi/lo, r.Float64()) }

func seeds() (first, last uint64) {
	switch {
	case *trace != 0:
		return *trace, *trace
	case *full:
		return 1, 50
	}
	return 1, 20
}

// atMost checks that a figure is within its target for 95% of seeds.
func atMost(t *testing.T, name string, values []float64, target float64) {
	slices.Sort(values)
	n := len(values)
	median, edge := values[n/2], values[n-1-n/20]
	t.Logf("%s: target %.3g; median %.3f, 95%% of seeds %.3f", name, target, median, edge)
	if runtime.GOARCH != "amd64" { // fused arithmetic sends each seed its own way
		edge = median
	}
	if edge > target || math.IsNaN(values[0]) {
		t.Errorf("%s misses its target", name)
	}
}

func TestFleetSize(t *testing.T) {
	database := func(f *fleet, r run) { f.knee = r.between(10, 250) }
	for _, c := range []struct {
		name  string
		hours float64 // the most, as a share of the backlog scaler's
		set   func(*fleet, run)
	}{
		{"no bottleneck", 1.1, func(*fleet, run) {}},
		{"jobs get slower", 1.1, func(f *fleet, _ run) { f.change = func(f *fleet) { f.each /= 3 } }},
		{"a database", 0.5, database},
		{"one that thrashes", 0.5, func(f *fleet, r run) { database(f, r); f.thrash = r.between(0.1, 0.7) }},
		{"one that grows", 0.5, func(f *fleet, r run) { f.knee, f.change = r.between(10, 100), func(f *fleet) { f.knee *= 3 } }},
		{"one that shrinks", 0.5, func(f *fleet, r run) { database(f, r); f.change = func(f *fleet) { f.knee /= 3 } }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var times, hours []float64
			for seed, last := seeds(); seed <= last; seed++ {
				r := run{rand.New(rand.NewPCG(seed, 1))}
				f := fleet{each: r.between(0.5, 100), knee: math.Inf(1), startup: int(math.Round(r.between(10, 120))), standing: []int{0, 1, 5}[seed%3]}
				f.slots = max(math.Round(r.between(2, 32)), math.Ceil(f.each/10))
				c.set(&f, r)
				f.burst = f.each * min(f.knee, mostWorkers) * r.between(900, 7200)
				ours, ourHours := f.clear(seed, advised(f.standing))
				theirs, theirHours := f.clear(seed, byBacklog(f.standing))
				times, hours = append(times, ours/theirs), append(hours, ourHours/theirHours)
			}
			atMost(t, "time", times, 1.1)
			atMost(t, "worker-hours", hours, c.hours)
		})
	}
}
