package sim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

func TestSharedBottleneck(t *testing.T) {
	share := func(name string, n int, most float64, settling int) {
		scenario(t, name, func(r run) {
			k, d := r.count(20, most), r.duration(5*ms, 50*ms)
			w := sim.New(r.seed, &sim.Queue{Workers: k, Time: r.times(d)})
			for range n {
				w.Join(r.law(), sim.Endless)
				w.Run(r.duration(d, 50*d))
			}
			w.Run(time.Duration(settling) * d)
			s := w.Run(1500 * d)
			least := math.Inf(1)
			for _, c := range w.Clients {
				least = min(least, c.Stats.Rate()/s.Rate()*float64(n))
			}
			r.atLeast("total score", s.Rate()/peak(k, d), 0.9)
			r.atMost("in flight over the knee", s.InFlight()/float64(max(k, n)), 2)
			r.atLeast("least share", least, 1.0/3)
		})
	}
	for _, n := range []int{2, 8, 32} {
		share(fmt.Sprint(n, " limiters"), n, 200, 500)
	}
	share("4 limiters, much later", 4, 60, 6000)
}

// A lone limiter must not take its server's moods for neighbours.
func TestDriftingLatency(t *testing.T) {
	for name, drifts := range map[string]int{"network": 0, "service": 1} {
		scenario(t, name, func(r run) {
			k, d := r.count(10, 100), r.duration(5*ms, 20*ms)
			period := r.duration(30*d, 300*d)
			rate := func(l law.Law) float64 {
				w, times := sim.New(r.seed), [2]sim.Times{sim.Constant(0), r.times(d)}
				steady := times[drifts]
				times[drifts] = func(rng *rand.Rand) time.Duration {
					swell := 1 + math.Sin(2*math.Pi*float64(w.Now())/float64(period))
					return steady(rng) + time.Duration(swell*float64(d))
				}
				w.Route = []sim.Station{&sim.Delay{Time: times[0]}, &sim.Queue{Workers: k, Time: times[1]}}
				w.Join(l, sim.Endless)
				return w.Run(1000 * d).Rate()
			}
			r.atLeast("score", rate(r.law())/rate(law.Fixed(4*k)), 0.85)
		})
	}
}
