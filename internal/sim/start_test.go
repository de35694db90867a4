package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

// took returns how long a job of n tasks takes.
func took(w *sim.World, l law.Law, n int, trip time.Duration) time.Duration {
	c := w.Join(l, n)
	for c.Running() > 0 {
		w.Run(10 * trip)
	}
	return c.LastEnd
}

func TestWaits(t *testing.T) {
	for n, trips := range map[int]float64{10: 1.2, 24: 1.2, 100: 2.6, 1000: 5} {
		scenario(t, fmt.Sprint(n), func(r run) {
			d := r.duration(20*ms, time.Minute)
			w := sim.New(r.seed, &sim.Delay{Time: sim.Constant(d)})
			r.atMost("round trips", float64(took(w, r.law(), n, d))/float64(d), trips)
		})
	}
}

func TestQuickTasksThenSlow(t *testing.T) {
	scenario(t, "ten round trips", func(r run) {
		w, d := r.start(&sim.Compute{Time: r.times(r.duration(20*time.Microsecond, ms))}), r.duration(2*ms, 100*ms)
		w.Run(r.duration(10*ms, 200*ms))
		w.Route = []sim.Station{&sim.Delay{Time: r.times(d)}}
		r.atLeast("rate over that of a pool of 32", w.Run(10*d+50*ms).Rate()/peak(law.Guess, d), 0.95)
	})
}

// A TLS handshake makes the first call on each connection a few times slower.
func TestSlowConnections(t *testing.T) {
	scenario(t, "100 round trips", func(r run) {
		k, d := r.count(50, 500), r.duration(5*ms, 100*ms)
		opening := time.Duration(r.between(0.5, 3) * float64(d))
		job := func(l law.Law) float64 {
			w := sim.New(r.seed, &sim.Connect{Time: r.times(opening)}, &sim.Queue{Workers: k, Time: r.times(d)})
			return float64(took(w, l, 100*k, d))
		}
		score := job(law.Fixed(k)) / job(r.law())
		r.meanAtLeast("mean score", score, 0.85)
		r.atLeast("score", score, 0.7)
	})
}

// TestJobs times whole jobs beside a pool of the server's size.
func TestJobs(t *testing.T) {
	for trips, aim := range map[int]struct{ mean, least float64 }{10: {0.8, 0.55}, 40: {0.9, 0.72}, 600: {0.96, 0.9}} {
		job := func(r run, server func(k int, d time.Duration) sim.Station) {
			k, d := r.count(8, 200), r.duration(5*ms, time.Minute)
			ours := took(sim.New(r.seed, server(k, d)), r.law(), trips*k, d)
			best := took(sim.New(r.seed, server(k, d)), law.Fixed(k), trips*k, d)
			r.meanAtLeast("mean score", float64(best)/float64(ours), aim.mean)
			r.atLeast("score", float64(best)/float64(ours), aim.least)
		}
		scenario(t, fmt.Sprint(trips, " queue"), func(r run) {
			job(r, func(k int, d time.Duration) sim.Station {
				times := []sim.Times{r.times(d), sim.LogNormal(d, 0.5), sim.Exponential(d), sim.Mix(sim.Uniform(d/5, 0.3), 0.2, sim.Uniform(d*21/5, 0.3))}
				return &sim.Queue{Workers: k, Time: times[r.seed%4]}
			})
		})
		scenario(t, fmt.Sprint(trips, " thrash"), func(r run) {
			power := r.between(0.5, 1)
			job(r, func(k int, d time.Duration) sim.Station {
				if r.seed%2 == 0 {
					return &sim.Shared{Curve: sim.Thrash(k, power), Time: r.times(d)}
				}
				return &sim.Crowded{Curve: sim.Thrash(k, power), Time: r.times(d)}
			})
		})
	}
}
