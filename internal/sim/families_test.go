package sim_test

import (
	"math"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

// thrasher returns a thrashing server of either kind, and a way to change it.
func (r run) thrasher(k int, d time.Duration) (sim.Station, func(int, time.Duration)) {
	power := r.between(0.5, 1)
	if r.seed%2 == 0 {
		s := &sim.Shared{Curve: sim.Thrash(k, power), Time: r.times(d)}
		return s, func(k int, d time.Duration) { s.Curve, s.Time = sim.Thrash(k, power), r.times(d) }
	}
	s := &sim.Crowded{Curve: sim.Thrash(k, power), Time: r.times(d)}
	return s, func(k int, d time.Duration) { s.Curve, s.Time = sim.Thrash(k, power), r.times(d) }
}

// TestFamilies runs likenesses of the benchmark's server families. Its bounds
// are for single seeds, so they are below the benchmark's bounds on the mean.
func TestFamilies(t *testing.T) {
	family := func(name string, lo, hi float64, route func(r run, k int, d time.Duration) []sim.Station) {
		scenario(t, name, func(r run) {
			k, d := r.count(lo, hi), r.duration(2*ms, 20*ms)
			w := r.start(route(r, k, d)...)
			best := peak(k, d)
			a, b, c := w.Run(time.Second), w.Run(2*time.Second), w.Run(17*time.Second)
			r.atLeast("score in 1 s", a.Goodput()/best, 0.7)
			r.atLeast("score in 3 s", (a.Goodput()+2*b.Goodput())/3/best, 0.85)
			r.atLeast("score in 20 s", (a.Goodput()+2*b.Goodput()+17*c.Goodput())/20/best, 0.93)
			r.atMost("in flight over the knee", c.InFlight()/math.Max(float64(k), (float64(k)+2)/1.5), 1.5)
			r.atMost("share refused", c.RefusedShare(), 0.01)
		})
	}
	thrash := func(r run, k int, d time.Duration) []sim.Station {
		s, _ := r.thrasher(k, d)
		return []sim.Station{s}
	}
	family("thrash", 10, 100, thrash)
	family("fragile", 2, 5, thrash)
	family("queue", 50, 500, func(r run, k int, d time.Duration) []sim.Station {
		return []sim.Station{&sim.Queue{Workers: k, Time: r.times(d)}}
	})
	family("tail", 20, 200, func(r run, k int, d time.Duration) []sim.Station {
		return []sim.Station{&sim.Queue{Workers: k, Time: sim.LogNormal(d, r.between(0.5, 1.5))}}
	})
	family("reject", 10, 200, func(r run, k int, d time.Duration) []sim.Station {
		return []sim.Station{&sim.Cap{Max: k}, &sim.Delay{Time: r.times(d)}}
	})

	scenario(t, "shift", func(r run) {
		k, d := r.count(10, 100), r.duration(2*ms, 20*ms)
		server, shift := r.thrasher(k, d)
		w := r.start(server)
		score := 0.0
		for range 3 {
			score += w.Run(3*time.Second).Goodput() / peak(k, d) / 3
			k, d = r.count(10, 100), r.duration(2*ms, 20*ms)
			shift(k, d)
		}
		r.atLeast("score", score, 0.8)
	})
}

// BenchmarkHour simulates an hour of 500 tasks a second.
func BenchmarkHour(b *testing.B) {
	for b.Loop() {
		w := sim.New(1, &sim.Queue{Workers: 25, Time: sim.Exponential(50 * ms)})
		w.Join(law.Knee(), sim.Endless)
		w.Run(time.Hour)
	}
}
