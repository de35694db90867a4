package flyball_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/errgroup"
)

// fanOuts run task n times, each from one place in the code.
var fanOuts = map[string]func(ctx context.Context, n int, task func()){
	"ForEach": func(ctx context.Context, n int, task func()) {
		_ = flyball.ForEach(ctx, make([]int, n), func(context.Context, int) error { task(); return nil })
	},
	"errgroup": func(_ context.Context, n int, task func()) {
		var g errgroup.Group
		for range n {
			g.Go(func() error { task(); return nil })
		}
		_ = g.Wait()
	},
	"Group": func(ctx context.Context, n int, task func()) {
		g := flyball.NewGroup(ctx)
		for range n {
			g.Go(ctx, func(context.Context) error { task(); return nil })
		}
		_ = g.Wait()
	},
}

type fanOut = func(n int, task func())

func eachFanOut(t *testing.T, name string, test func(*testing.T, fanOut)) {
	someFanOuts(t, name, slices.Collect(maps.Keys(fanOuts)), test)
}

func someFanOuts(t *testing.T, name string, kinds []string, test func(*testing.T, fanOut)) {
	for _, kind := range kinds {
		f := fanOuts[kind]
		t.Run(kind+"/"+name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, func(n int, task func()) { f(context.Background(), n, task) })
			})
		})
	}
}

// tripsOf returns how many round trips a fan-out of n waits takes.
func tripsOf(call fanOut, n int, trip time.Duration) float64 {
	began := time.Now()
	call(n, func() { time.Sleep(trip) })
	return float64(time.Since(began)) / float64(trip)
}

func TestRepeatedFanOutsTakeOneRoundTrip(t *testing.T) {
	for _, n := range []int{3, 60, 200} {
		for _, handlers := range []int{1, 5} {
			eachFanOut(t, fmt.Sprint(handlers, " of ", n), func(t *testing.T, call fanOut) {
				const warmUp, requests = 5, 15
				var wg sync.WaitGroup
				for h := range handlers {
					wg.Go(func() {
						pauses := rand.New(rand.NewPCG(uint64(h), 1))
						total := 0.0
						for i := range warmUp + requests {
							time.Sleep(time.Duration(pauses.IntN(50_000)) * time.Microsecond)
							if trips := tripsOf(call, n, 20*time.Millisecond); i >= warmUp {
								total += trips
							}
						}
						if mean := total / requests; mean > 1.15 {
							t.Errorf("a call took %.2f round trips", mean)
						}
					})
				}
				wg.Wait()
			})
		}
	}
}

func TestFanOutsWhoseLatenciesDifferAreNoSlowerThanAPool(t *testing.T) {
	for _, n := range []int{24, 100} {
		eachFanOut(t, fmt.Sprint(n), func(t *testing.T, call fanOut) {
			const warmUp, requests = 10, 50
			r, total := rand.New(rand.NewPCG(1, 2)), 0.0
			for i := range warmUp + requests {
				if trips := tripsOf(call, n, 5*time.Millisecond<<r.IntN(7)); i >= warmUp {
					total += trips
				}
			}
			if mean, pool := total/requests, math.Ceil(float64(n)/32); mean > pool/0.95 {
				t.Errorf("a call took %.2f round trips, and a pool of 32 takes %v", mean, pool)
			}
		})
	}
}

// A thrashingServer serves knee calls at once, and gets less done the more it has beyond that.
type thrashingServer struct {
	knee     int64
	base     time.Duration
	inFlight atomic.Int64
	served   atomic.Int64
}

func (s *thrashingServer) trip(inFlight int64) time.Duration {
	over := max(float64(inFlight)/float64(s.knee), 1)
	return time.Duration(float64(s.base) * over * (1 + 0.25*(over-1)))
}

func (s *thrashingServer) call() {
	time.Sleep(s.trip(s.inFlight.Add(1)))
	s.inFlight.Add(-1)
	s.served.Add(1)
}

func TestCallsAtOneSiteCountEachOther(t *testing.T) {
	for _, knee := range []int64{16, 64} {
		someFanOuts(t, fmt.Sprint("knee ", knee), []string{"ForEach", "errgroup"}, func(t *testing.T, call fanOut) {
			s := &thrashingServer{knee: knee, base: 20 * time.Millisecond}
			began := time.Now()
			var wg sync.WaitGroup
			for range 16 {
				wg.Go(func() {
					for range 4 {
						call(200, s.call)
					}
				})
			}
			wg.Wait()
			capacity := float64(s.knee) * float64(time.Since(began)) / float64(s.base)
			if share := float64(s.served.Load()) / capacity; share < 0.8 {
				t.Errorf("got %.2f of the server's capacity", share)
			}
		})
	}
}

// One call in eight is to a server that takes few at once, and the rest are to large ones.
func TestCallsToOtherServersAreNotHeldToEachOthersLimits(t *testing.T) {
	for _, spread := range []time.Duration{0, 15 * time.Millisecond} {
		eachFanOut(t, spread.String(), func(t *testing.T, call fanOut) {
			const tasks = 1500
			var wg sync.WaitGroup
			for i := range 8 {
				s := &thrashingServer{knee: 500, base: 20*time.Millisecond + time.Duration(i)*spread}
				if i == 0 {
					s.knee = 4
				}
				wg.Go(func() {
					began := time.Now()
					call(tasks, s.call)
					if took, pool := time.Since(began), s.trip(32)*tasks/32; took > pool*100/95 {
						t.Errorf("call %d took %v, where a pool of 32 needs %v", i, took, pool)
					}
				})
			}
			wg.Wait()
		})
	}
}

// Tasks that end at one instant do so in any order, and about one run in fifty settles
// into a cycle of hints that loses 7%. So this goes by the median of five.
func TestRepeatedCallsDoNotCreepPastTheKnee(t *testing.T) {
	for kind := range fanOuts {
		var speeds []float64
		for range 5 {
			speeds = append(speeds, repeatedOverGuessed(t, kind))
		}
		if slices.Sort(speeds); speeds[2] < 0.95 {
			t.Errorf("%s had %.2f of the speed of a pool of 32", kind, speeds)
		}
	}
}

// repeatedOverGuessed is the speed of fifty calls on a server that thrashes, over that of a pool of 32.
func repeatedOverGuessed(t *testing.T, kind string) (speed float64) {
	someFanOuts(t, "60", []string{kind}, func(_ *testing.T, call fanOut) {
		elapsed := func(call fanOut) time.Duration {
			s, began := &thrashingServer{knee: 16, base: 20 * time.Millisecond}, time.Now()
			for range 50 {
				call(60, s.call)
			}
			return time.Since(began)
		}
		guessed := elapsed(func(n int, task func()) {
			var wg sync.WaitGroup
			pool := make(chan struct{}, 32)
			for range n {
				pool <- struct{}{}
				wg.Go(func() { task(); <-pool })
			}
			wg.Wait()
		})
		speed = guessed.Seconds() / elapsed(call).Seconds()
	})
	return speed
}

func TestAStuckCallBlocksNoOther(t *testing.T) {
	eachFanOut(t, "200", func(t *testing.T, call fanOut) {
		release := make(chan struct{})
		defer close(release)
		for range 3 {
			go call(200, func() { <-release })
		}
		synctest.Wait()
		if trips := tripsOf(call, 1, time.Millisecond); trips != 1 {
			t.Errorf("one task took %.2f round trips", trips)
		}
		time.Sleep(time.Second)
		if trips := tripsOf(call, 24, 200*time.Millisecond); trips > 2 {
			t.Errorf("24 tasks took %.2f round trips", trips)
		}
	})
}

func TestABarrierIsPassedWhileOtherCallsFlow(t *testing.T) {
	eachFanOut(t, "30", func(t *testing.T, call fanOut) {
		var passed atomic.Bool
		var wg sync.WaitGroup
		s := &thrashingServer{knee: 2, base: time.Millisecond}
		began := time.Now()
		wg.Go(func() {
			for !passed.Load() && time.Since(began) < time.Minute {
				call(20, s.call)
			}
		})
		time.Sleep(time.Second)
		var barrier sync.WaitGroup
		barrier.Add(30)
		call(30, func() { barrier.Done(); barrier.Wait() })
		passed.Store(true)
		wg.Wait()
		if took := time.Since(began); took > 20*time.Second {
			t.Errorf("took %v", took)
		}
	})
}

func TestCallsThatRecurseNeedNoContext(t *testing.T) {
	eachFanOut(t, "tree", func(t *testing.T, call fanOut) {
		const trip, leaves = 10 * time.Millisecond, 4 * 4 * 4 * 4 * 4
		var walk func(depth int)
		walk = func(depth int) {
			if depth == 0 {
				time.Sleep(trip)
				return
			}
			call(4, func() { walk(depth - 1) })
		}
		began := time.Now()
		walk(5)
		if took, pool := time.Since(began), trip*leaves/32; took > pool {
			t.Errorf("took %v, where a pool of 32 needs %v", took, pool)
		}
	})
}

// Each run is in a bubble of its own, so the first call of each must be cold too.
func TestWhatASiteLearntFadesAndStaysInItsBubble(t *testing.T) {
	for range 2 {
		eachFanOut(t, "200", func(t *testing.T, call fanOut) {
			const trip = 50 * time.Millisecond
			cold := tripsOf(call, 200, trip)
			for range 5 {
				tripsOf(call, 200, trip)
			}
			warm := tripsOf(call, 200, trip)
			time.Sleep(time.Hour)
			if later := tripsOf(call, 200, trip); cold < 2 || warm != 1 || later < 2 {
				t.Errorf("round trips: %.2f cold, %.2f warm, and %.2f after an hour", cold, warm, later)
			}
		})
	}
}
