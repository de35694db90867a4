package sim_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

// synchronised is how far apart clocks may be.
const synchronised = 50 * ms

// A crowd is limiters that share a server.
type crowd struct {
	limiters          int
	skew              time.Duration
	thrashes, far     bool
	rate, load, share float64 // the aims
}

func (c crowd) run(r run) {
	k, d := r.count(20, 200), r.duration(5*ms, 500*ms)
	times := []sim.Times{r.times(d), sim.LogNormal(d, r.between(0.1, 0.6)), sim.Exponential(d)}[r.seed/3%3]
	var server sim.Station = &sim.Queue{Workers: k, Time: times}
	if c.thrashes {
		server, _ = r.thrasher(k, d)
	}
	w := sim.New(r.seed, server)
	w.Skew = c.skew
	gap := []time.Duration{d / 10, 300 * d / time.Duration(c.limiters), 40 * d}[r.IntN(3)]
	for i := range c.limiters {
		l := law.Knee()
		if i == 0 {
			l = r.law()
		}
		client := w.Join(l, sim.Endless)
		if c.far {
			client.Distance = r.duration(d/10, 3*d)
		}
		w.Run(r.duration(gap/2, 2*gap))
	}
	w.Run(1500 * d)
	s := w.Run(1000 * d)
	least := math.Inf(1)
	for _, client := range w.Clients {
		least = min(least, client.Stats.Rate()/s.Rate()*float64(c.limiters))
	}
	r.atLeast("total rate", s.Rate()/peak(k, d), c.rate)
	if c.load > 0 {
		r.atMost("in flight over the knee", s.InFlight()/max(float64(k), 2*float64(c.limiters)/c.load), c.load)
	}
	if c.skew > synchronised { // failing gently is doing no worse than the pool that people guess
		r.atMost("in flight over that of pools of 32", s.InFlight()/float64(max(2*k, 32*c.limiters)), 1)
	}
	r.atLeast("least share", least, c.share)
}

func TestCrowd(t *testing.T) {
	const skew = synchronised
	for name, c := range map[string]crowd{
		"2":                      {limiters: 2, skew: skew, rate: 0.9, load: 2, share: 0.4},
		"3":                      {limiters: 3, skew: skew, rate: 0.9, load: 2, share: 0.4},
		"12":                     {limiters: 12, skew: skew, rate: 0.9, load: 2.5, share: 0.33},
		"32":                     {limiters: 32, skew: skew, rate: 0.9, load: 4, share: 0.33},
		"12 thrash":              {limiters: 12, skew: skew, thrashes: true, rate: 0.8, share: 0.1},
		"12 far":                 {limiters: 12, skew: skew, far: true, rate: 0.8, share: 0.1},
		"12 clocks 250 ms apart": {limiters: 12, skew: 250 * ms, rate: 0.9, share: 0.1},
		"12 out of step":         {limiters: 12, skew: time.Minute, rate: 0.9, share: 0.1},
	} {
		holdsFor(t, 0.9, name, c.run)
	}
}

func TestBystanders(t *testing.T) {
	for name, join := range map[string]func(r run, w *sim.World, k int, d time.Duration) *sim.Client{
		"users": func(_ run, w *sim.World, k int, d time.Duration) *sim.Client {
			c, gaps := w.Join(law.Fixed(1<<13), 0), sim.Exponential(d*10/time.Duration(6*k))
			var arrive func()
			arrive = func() {
				c.Add(1)
				w.After(gaps(w.Rand), arrive)
			}
			arrive()
			return c
		},
		"a fixed pool": func(r run, w *sim.World, k int, _ time.Duration) *sim.Client {
			return w.Join(law.Fixed(int(float64(k)*r.between(0.3, 1.2))), sim.Endless)
		},
	} {
		holdsFor(t, 0.9, name, func(r run) {
			k, d := r.count(10, 200), r.duration(5*ms, 500*ms)
			times := []sim.Times{r.times(d), sim.LogNormal(d, r.between(0.1, 0.6)), sim.Exponential(d)}[r.seed/3%3]
			w := sim.New(r.seed, &sim.Queue{Workers: k, Time: times})
			others := join(r, w, k, d)
			others.Latencies = []time.Duration{}
			spare := peak(k, d) - w.Run(300*d).Rate()
			before := slices.Sorted(slices.Values(others.Latencies))
			ours := w.Join(r.law(), sim.Endless)
			w.Run(1000 * d)
			after := slices.Sorted(slices.Values(others.Latencies))
			slowdown := func(percent int) float64 {
				return float64(after[len(after)*percent/100]) / float64(before[len(before)*percent/100])
			}
			r.atMost("their median", slowdown(50), 2)
			r.atMost("their p99", slowdown(99), 3)
			r.atLeast("share of what is spare", ours.Stats.Rate()/max(spare, ours.Stats.Rate()), 0.8)
		})
	}
}

// Replicas that start at about one time each begin with the guess, and have never seen the server idle.
func TestCrowdStart(t *testing.T) {
	for name, c := range map[string]crowd{
		"3":        {limiters: 3, load: 2},
		"12":       {limiters: 12, load: 2.5},
		"32":       {limiters: 32, load: 4},
		"4 thrash": {limiters: 4, thrashes: true},
	} {
		holdsFor(t, 0.9, name, func(r run) {
			k, d := r.count(8, 100), r.duration(20*ms, 200*ms)
			times := []sim.Times{r.times(d), sim.LogNormal(d, r.between(0.1, 0.6)), sim.Exponential(d)}[r.seed/3%3]
			var server sim.Station = &sim.Queue{Workers: k, Time: times}
			if c.thrashes {
				server, _ = r.thrasher(k, d)
			}
			w := sim.New(r.seed, server)
			w.Skew = synchronised
			gap := []time.Duration{d / 100, 5 * d}[r.IntN(2)]
			for i := range c.limiters {
				l := law.Knee()
				if i == 0 || i == c.limiters-1 {
					l = r.law()
				}
				w.Join(l, sim.Endless)
				w.Run(r.duration(gap/2, 2*gap))
			}
			early := w.Run(250 * d)
			w.Run(750 * d)
			late := w.Run(250 * d)
			r.atMost("at first, in flight over that of pools of 32", early.InFlight()/float64(max(2*k, 32*c.limiters)), 1)
			if c.thrashes {
				r.atLeast("then, total rate", late.Rate()/peak(k, d), 0.8)
			} else {
				r.atMost("then, in flight over the knee", late.InFlight()/max(float64(k), 2*float64(c.limiters)/c.load), c.load)
			}
		})
	}
}
