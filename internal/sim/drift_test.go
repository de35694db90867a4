package sim_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

// A lone limiter must not take its server's moods for neighbours.
func TestDriftingLatency(t *testing.T) {
	scenario(t, "it triples slowly", func(r run) {
		k, d := r.count(10, 100), r.duration(5*ms, 500*ms)
		span := r.duration(300*d, 2000*d)
		w := sim.New(r.seed)
		network := func(*rand.Rand) time.Duration {
			return time.Duration(2 * float64(d) * float64(w.Now()) / float64(span))
		}
		w.Route = []sim.Station{&sim.Delay{Time: network}, &sim.Queue{Workers: k, Time: r.times(d)}}
		w.Join(r.law(), sim.Endless)
		r.atLeast("score", w.Run(span).Rate()/peak(k, d), 0.85)
	})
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
