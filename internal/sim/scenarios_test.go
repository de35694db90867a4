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

// settle is how many round trips a scenario runs before it changes the world.
// The seed varies it, so that the change meets every phase of the law.
func (r run) settle(w *sim.World, trip time.Duration) sim.Stats {
	w.Run(100 * trip)
	return w.Run(time.Duration(r.count(200, 400)) * trip)
}

// recovers checks the rate over the 30 round trips that follow the first 30.
func (r run) recovers(name string, w *sim.World, trip time.Duration, best float64) {
	w.Run(30 * trip)
	r.atLeast(name, w.Run(30*trip).Rate()/best, 0.9)
}

func TestPlateau(t *testing.T) {
	day := 2 * time.Hour
	if *full {
		day = 24 * time.Hour
	}
	for name, overloaded := range map[string]bool{"from cold": false, "started overloaded": true} {
		scenario(t, name, func(r run) {
			k, d := r.count(10, 40), r.duration(time.Second, 2*time.Second)
			server := &sim.Queue{Workers: k, Time: []sim.Times{r.times(d), sim.Exponential(d)}[r.seed%2]}
			if overloaded {
				server.Workers *= 10
			}
			w := r.start(server)
			if overloaded { // the law is at ten times the knee, and has never seen the knee
				r.settle(w, d)
				server.Workers = k
			}
			most, last := w.Run(day-time.Hour), w.Run(time.Hour)
			r.atLeast("score", float64(most.Succeeded+last.Succeeded)/day.Seconds()/peak(k, d), 0.97)
			r.atMost("last hour's limit over the knee", last.Limit()/math.Ceil(0.95*float64(k)), 1.3)
		})
	}
}

func TestOutage(t *testing.T) {
	scenario(t, "every call times out", func(r run) {
		k, d := r.count(10, 200), r.duration(5*ms, 50*ms)
		timeout := time.Duration(r.count(5, 20)) * d
		healthy := []sim.Station{&sim.Queue{Workers: k, Time: r.times(d)}}
		w := r.start(healthy...)
		r.settle(w, d)
		w.Route = []sim.Station{&sim.Delay{Time: sim.Constant(timeout)}, &sim.Flaky{Share: 1}}
		w.Run(3 * timeout) // nothing tells of the outage until calls time out
		r.atMost("limit over the old knee", float64(w.Run(time.Duration(r.count(20, 100)*int(timeout))+r.duration(1, timeout)).MaxLimit)/float64(k), 1)
		w.Route = healthy
		r.recovers("after recovery", w, d, peak(k, d))
	})
}

func TestQuota(t *testing.T) {
	quota := func(name string, loKnee, hiKnee float64, server func(r run, rate float64) sim.Station) {
		scenario(t, name, func(r run) {
			rate := math.Round(r.between(20, 500))
			d := time.Duration(r.between(loKnee, hiKnee) / rate * float64(time.Second))
			w := r.start(server(r, rate), &sim.Delay{Time: r.times(d)})
			span := time.Duration(10000 / rate * float64(time.Second))
			w.Run(span)
			s := w.Run(2 * span)
			r.atLeast("share of the quota", s.Rate()/rate, 0.9)
			r.atMost("share refused", s.RefusedShare(), 0.02)
		})
	}
	for name, server := range map[string]func(run, float64) sim.Station{
		"no burst": func(_ run, rate float64) sim.Station { return &sim.Bucket{Rate: rate, Burst: 1} },
		"bucket":   func(r run, rate float64) sim.Station { return &sim.Bucket{Rate: rate, Burst: r.between(2, rate)} },
		"window":   func(_ run, rate float64) sim.Station { return &sim.Window{Jobs: int(rate), Period: time.Second} },
		"retry after": func(_ run, rate float64) sim.Station {
			return &sim.Window{Jobs: int(rate), Period: time.Second, Tells: true}
		},
	} {
		quota(name, 1.5, 30, server)
		quota(name+", passed by one worker", 0.02, 0.8, server)
	}
}

func TestPlainErrorsPastACap(t *testing.T) {
	scenario(t, "a cap on connections", func(r run) {
		k, d := r.count(10, 200), r.duration(5*ms, 50*ms)
		s := r.start(&sim.Cap{Max: k, Fails: true}, &sim.Delay{Time: r.times(d)}).Run(1000 * d)
		r.atMost("share that fail", 1-float64(s.Succeeded)/float64(s.Attempts), 0.01)
		r.atLeast("score", s.Goodput()/peak(k, d), 0.85)
	})
}

func TestUnrelatedFailures(t *testing.T) {
	scenario(t, "30% fail", func(r run) {
		k, d := r.count(20, 100), r.duration(5*ms, 50*ms)
		limit := func(share float64) float64 {
			w := r.start(&sim.Queue{Workers: k, Time: r.times(d)}, &sim.Flaky{Share: share})
			w.Run(300 * d)
			return w.Run(1500 * d).Limit()
		}
		r.atMost("change of limit", math.Abs(limit(0.3)/limit(0)-1), 0.2)
	})
}

func TestDurations(t *testing.T) {
	for name, times := range map[string]func(d time.Duration) sim.Times{
		"constant":     sim.Constant,
		"bimodal":      func(d time.Duration) sim.Times { return sim.Mix(sim.Constant(d/10), 0.1, sim.Constant(d*91/10)) },
		"heavy-tailed": func(d time.Duration) sim.Times { return sim.LogNormal(d, 1.5) },
		"one freak": func(d time.Duration) sim.Times {
			n := 0
			return func(*rand.Rand) time.Duration {
				if n++; n == 2 {
					return d / 1000
				}
				return d
			}
		},
	} {
		scenario(t, name, func(r run) {
			k, d := r.count(10, 100), r.duration(5*ms, 50*ms)
			w := r.start(&sim.Queue{Workers: k, Time: times(d)})
			r.atLeast("score", w.Run(1500*d).Rate()/peak(k, d), 0.93)
		})
	}
}

func TestChange(t *testing.T) {
	scenario(t, "latency triples", func(r run) {
		k, d := r.count(10, 100), r.duration(5*ms, 50*ms)
		network := &sim.Delay{Time: sim.Constant(0)}
		w := r.start(network, &sim.Queue{Workers: k, Time: r.times(d)})
		r.settle(w, d)
		network.Time = sim.Constant(2 * d)
		r.recovers("share of the new best", w, 3*d, peak(k, d))
	})
	scenario(t, "CPU-bound turns IO-bound and back", func(r run) {
		k, d := r.count(20, 200), r.duration(5*ms, 50*ms)
		computing := []sim.Station{&sim.Compute{Time: r.times(d)}}
		w := r.start(computing...)
		r.settle(w, d)
		w.Route = []sim.Station{&sim.Queue{Workers: k, Time: r.times(d)}}
		r.recovers("IO-bound", w, d, peak(k, d))
		r.settle(w, d)
		w.Route = computing
		r.recovers("CPU-bound", w, d*time.Duration(k)/2, peak(2, d)) // a round trip under the old limit
		r.atMost("in flight", r.settle(w, d).InFlight(), 4)
	})
	scenario(t, "capacity changes 100-fold", func(r run) {
		k, d := r.count(3, 10), r.duration(5*ms, 50*ms)
		server := &sim.Queue{Workers: k, Time: r.times(d)}
		w := r.start(server)
		r.settle(w, d)
		server.Workers = 100 * k
		r.recovers("up", w, d, peak(100*k, d))
		w.Run(50 * d)
		server.Workers = k
		r.recovers("down", w, d, peak(k, d))
		w.Run(500 * d) // the queue that was there has to drain
		r.atMost("in flight over the knee", r.settle(w, d).InFlight()/float64(k+2), 1.5)
	})
}

func TestFalsePlateau(t *testing.T) {
	scenario(t, "twice the rate at 8 times the limit", func(r run) {
		k, d := r.count(4, 30), r.duration(5*ms, 50*ms)
		w := r.startOwn(&sim.Crowded{Time: r.times(d), Curve: func(n int) float64 {
			x := float64(n) / float64(k)
			return x / (min(x, 1) + max(0, min((x-6)/2, 1))) // flat from k to 6k
		}})
		w.Run(500 * d)
		r.atLeast("share of the best", w.Run(300*d).Rate()/peak(2*k, d), 0.9)
	})
}

func TestBatchingServer(t *testing.T) {
	for name, start := range map[string]func(run, ...sim.Station) *sim.World{"default slowdown": run.start, "any slowdown": run.startOwn} {
		scenario(t, name, func(r run) {
			size, call := r.count(16, 256), r.duration(5*ms, 50*ms)
			each := time.Duration(r.between(0.5, 4) * float64(call) / float64(size))
			trip := call + call/20 + time.Duration(size)*each
			w := start(r, &sim.Batcher{Size: size, PerCall: call, PerJob: each})
			r.atLeast("score", w.Run(500*trip).Rate()/peak(size, trip), 0.9)
		})
	}
}

// On a soft knee more tasks always bring more throughput, so only the price of slowdown stops the limit.
func TestMaxSlowdown(t *testing.T) {
	for _, most := range []float64{1.5, 2, 4} {
		holdsFor(t, 0.9, fmt.Sprint(most), func(r run) {
			k, d := r.count(50, 200), r.duration(5*ms, 200*ms)
			slowdown := func(n float64) float64 { return 1 + n/float64(k) }
			w := sim.New(r.seed, &sim.Crowded{Time: r.times(d), Curve: func(n int) float64 { return slowdown(float64(n)) }})
			w.MaxSlowdown = most
			w.Join(r.law(), sim.Endless)
			w.Run(300 * d)
			s := w.Run(300 * d)
			r.atMost("slowdown", slowdown(s.InFlight()), most)
			r.atLeast("share of the rate at that slowdown", s.Rate()/peak(k, d)/(1-1/most), 0.6)
		})
	}
}

func TestIdleThenFlood(t *testing.T) {
	// A slow consumer looks the same to a limiter: work comes as room is made for it.
	for name, burst := range map[string]int{"trickle": 1, "bursts": 6} {
		scenario(t, name, func(r run) {
			k, d := r.count(10, 100), r.duration(5*ms, 50*ms)
			server, _ := r.thrasher(k, d)
			w := sim.New(r.seed, server)
			c := w.Join(r.law(), 0)
			idle := func() (limit int) {
				for range 200 {
					c.Add(burst)
					limit = max(limit, w.Run(r.duration(4*d, 40*d)).MaxLimit)
				}
				return limit
			}
			early := max(idle(), 2)
			r.atMost("limit", float64(early), map[int]float64{1: 4, 6: 32}[burst]) // tasks that wait may take it to the guess
			r.atMost("growth while idle", float64(idle())/float64(early), 1)
			c.Add(sim.Endless)
			r.atLeast("score in the flood", w.Run(300*d).Rate()/peak(k, d), 0.85)
		})
	}
}

func TestLongTasks(t *testing.T) {
	scenario(t, "10 s, thrashing past 8", func(r run) {
		server, _ := r.thrasher(8, 10*time.Second)
		s := r.start(server).Run(time.Hour)
		r.atMost("in flight", float64(s.MaxInFlight), 64)
		r.atLeast("score", s.Rate()/peak(8, 10*time.Second), 0.85)
	})
}

func TestMemory(t *testing.T) {
	for _, clients := range []int{1, 4} {
		scenario(t, fmt.Sprint("late allocation, limiters: ", clients), func(r run) {
			const limit = 512 << 20
			bytes, d := int64(r.between(2<<20, 24<<20)), r.duration(20*ms, 2*time.Second)
			w := sim.New(r.seed, &sim.Delay{Time: r.times(d * 7 / 10)}, &sim.Allocate{Bytes: bytes}, &sim.Delay{Time: r.times(d * 3 / 10)})
			w.Machine.Memory = limit
			for range clients {
				w.Join(r.law(), sim.Endless)
			}
			s := w.Run(300 * d)
			r.atMost("peak over the limit", float64(w.Machine.Peak)/limit, 1)
			r.atLeast("score", s.Rate()/peak(int((limit-8<<20)/bytes), d), 0.85)
		})
	}
}

func TestCores(t *testing.T) {
	for _, m := range []sim.Machine{{Cores: 1}, {Cores: 2}, {Cores: 64}, {Cores: 256}, {Cores: 8, Stolen: 0.5}} {
		scenario(t, fmt.Sprintf("%d cores, %.0f%% taken", m.Cores, 100*m.Stolen), func(r run) {
			d := r.duration(5*ms, 20*ms)
			w := sim.New(r.seed, &sim.Compute{Time: r.times(d)})
			w.Machine = m
			w.Join(r.law(), sim.Endless)
			cores := int(float64(m.Cores) * (1 - m.Stolen))
			r.atLeast("score", w.Run(3*time.Second).Rate()/peak(cores, d), 0.94)
			r.atMost("in flight over the knee", w.Run(10*time.Second).InFlight()/max(float64(cores), float64(cores+2)/1.5), 1.5)
		})
	}
}

func TestCollector(t *testing.T) {
	churn := func(r run, keeps bool) (*sim.World, *sim.Churn) {
		bytes := r.count(1e6, 2e6)                                                                       // cores are shared evenly here, so the law never has the proof to pass the guess
		c := &sim.Churn{Time: time.Duration(bytes / 10), Collection: r.duration(ms, 2*ms), Bytes: bytes} // 10 GB a second
		if keeps {
			c.Kept = bytes
		}
		w := r.start(c)
		w.Run(time.Second)
		return w, c
	}
	scenario(t, "tasks keep what they allocate", func(r run) {
		w, c := churn(r, true)
		s := w.Run(time.Second)
		inValley := c.Time + c.Collection*time.Duration(c.Bytes)/(4<<20)
		r.atLeast("rate over that of a task for each core", s.Rate()/peak(2, inValley), 2)
		r.atMost("peak heap in MB", s.InFlight()*float64(c.Kept)/1e6, 300)
	})
	scenario(t, "later tasks call a server", func(r run) {
		w, _ := churn(r, true)
		w.Route = []sim.Station{&sim.Queue{Workers: 8, Time: r.times(2 * ms)}}
		w.Run(150 * ms)
		r.atMost("in flight", w.Run(500*ms).InFlight(), law.Guess)
	})
	scenario(t, "they keep none of it", func(r run) {
		w, _ := churn(r, false)
		r.atMost("in flight", w.Run(time.Second).InFlight(), 8)
	})
}

// Slowing down can't stop refusals that have nothing to do with load, so the law
// must not slow down for ever.
func TestUnrelatedRefusals(t *testing.T) {
	scenario(t, "up to half are refused", func(r run) {
		d := r.duration(ms, 20*ms)
		w := r.start(&sim.Flaky{Share: r.between(0.01, 0.5), Refuses: true}, &sim.Delay{Time: r.times(d)})
		w.Run(20000 * d)
		r.atLeast("rate over one worker's", w.Run(2000*d).Rate()/peak(1, d), 0.25)
	})
}
