// These tests take ten times as long under the race detector, which those of flyhttp and flygrpc are for.
//go:build !race

package shed

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/law"
)

// seeds runs f under fake time with n seeds.
func seeds(t *testing.T, name string, n int, f func(t *testing.T, seed uint64)) {
	for seed := range uint64(n) {
		t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { f(t, seed) })
		})
	}
}

// A server has room for so many calls, of a mean time.
type server struct {
	kind  string
	room  int
	mean  time.Duration
	sigma float64 // of a call's logarithm
}

func (s server) String() string {
	return fmt.Sprintf("%s of %d at %v±%v", s.kind, s.room, s.mean, s.sigma)
}

// flows returns a function that makes flows to one new backend, at a multiple of its capacity.
func (s server) flows() func(load float64, from, to time.Duration) flow {
	b := map[string]func(int) backend{"pool": pool, "cores": cores, "thrashing": thrashing}[s.kind](s.room)
	return func(load float64, from, to time.Duration) flow {
		rate := load * float64(s.room) / s.mean.Seconds()
		return flow{rate: rate, from: from, to: to, cost: logNormal(s.mean, s.sigma), backend: b}
	}
}

func (s server) check(t *testing.T, os outcomes, from, to time.Duration) {
	t.Helper()
	if goodput, slowdown := os.goodput(s.room, from, to), os.slowdown(from, to); goodput < 0.9 || slowdown > 4 {
		t.Errorf("from %v to %v goodput is %.2f, and p99 is %.1f times the unloaded one", from, to, goodput, slowdown)
	}
}

func TestRoomyServerIsLeftAlone(t *testing.T) {
	quick := even(5 * ms)
	for _, c := range []struct {
		name          string
		rate          float64
		before, after cost // with no before, it starts cold
	}{
		{"half become slow", 100, quick, mix(quick, even(2*sec), 0.5)},
		{"half become slow, unevenly", 100, exponential(5 * ms), mix(exponential(5*ms), exponential(2*sec), 0.5)},
		{"most become slow", 100, quick, mix(quick, logNormal(2*sec, 0.3), 0.9)},
		{"all become slow", 100, quick, even(2 * sec)},
		{"all become slow, unevenly", 30, quick, logNormal(2*sec, 1)},
		{"two kinds of slow", 100, quick, mix(logNormal(50*ms, 0.5), logNormal(2*sec, 0.5), 0.8)},
		{"slow become quick", 100, even(sec), quick},
		{"cold and slow", 30, nil, even(3 * sec)},
		{"cold and uneven", 30, nil, exponential(3 * sec)},
		{"cold and mixed", 100, nil, mix(quick, even(2*sec), 0.5)},
		{"cold with a long tail", 100, nil, logNormal(sec, 1.5)},
	} {
		seeds(t, c.name, 3, func(t *testing.T, seed uint64) {
			flows := []flow{{rate: c.rate, from: 2 * sec, to: 9 * sec, cost: c.after, backend: roomy, timeout: time.Hour}}
			if c.before != nil {
				flows = append(flows, flow{rate: c.rate, to: 2 * sec, cost: c.before, backend: roomy})
			}
			if os, _ := offer(seed, flows...); os[0].held(0) > 0 {
				t.Errorf("held %d of %d calls", os[0].held(0), len(os[0]))
			}
		})
	}
}

// Slow calls that come in a rush, on a route that was quick, look like overload for a while.
func TestFalseAlarmLosesNothing(t *testing.T) {
	for _, slow := range []time.Duration{300 * ms, sec, 3 * sec} {
		seeds(t, slow.String(), 2, func(t *testing.T, seed uint64) {
			os, _ := offer(seed,
				flow{rate: 50, from: 2 * sec, to: 12 * sec, cost: logNormal(slow, 0.2), backend: roomy},
				flow{rate: 5, to: 2 * sec, cost: even(10 * ms), backend: roomy})
			for _, o := range os[0] {
				if o.err != nil || o.waited > 5*slow || o.came > 7*sec && o.waited > 0 {
					t.Fatalf("got %+v", o)
				}
			}
		})
	}
}

func TestChangingMixIsLeftAloneForTenMinutes(t *testing.T) {
	seeds(t, "", 1, func(t *testing.T, seed uint64) {
		var flows []flow
		for i := range 30 {
			from := time.Duration(20*i) * sec
			slow := []float64{0, 0.5, 0.1, 1, 0.8}[i%5]
			cost := mix(logNormal(5*ms, 0.5), logNormal(2*sec, 0.5), slow)
			flows = append(flows, flow{rate: 40, from: from, to: from + 20*sec, cost: cost, backend: roomy, timeout: time.Hour})
		}
		all, _ := offer(seed, flows...)
		for i, os := range all {
			if os.held(0) > 0 {
				t.Errorf("from %v, held %d of %d calls", flows[i].from, os.held(0), len(os))
			}
		}
	})
}

func TestOverloadFromCold(t *testing.T) {
	for _, s := range []server{
		{"pool", 1, 10 * ms, 0}, {"pool", 2, 4 * ms, 0}, {"pool", 2, 20 * ms, 0.4},
		{"pool", 8, 20 * ms, 0}, {"pool", 24, 50 * ms, 0.8}, {"pool", 40, 100 * ms, 0.4},
	} {
		seeds(t, s.String(), 2, func(t *testing.T, seed uint64) {
			os, _ := offer(seed, s.flows()(3, 0, 5*sec))
			s.check(t, os[0], sec, 5*sec)
		})
	}
}

func TestOverloadComesAndGoes(t *testing.T) {
	for _, s := range []server{
		{"pool", 4, 20 * ms, 0.4}, {"cores", 2, 10 * ms, 0}, {"cores", 8, 30 * ms, 0.4},
		{"thrashing", 4, 15 * ms, 0}, {"thrashing", 16, 40 * ms, 0.4},
	} {
		seeds(t, s.String(), 2, func(t *testing.T, seed uint64) {
			at := s.flows()
			os, stats := offer(seed, at(0.4, 0, 2*sec), at(3, 2*sec, 7*sec), at(0.4, 7*sec, 11*sec))
			s.check(t, os[1], 3*sec, 7*sec)
			if before, after := os[0].held(0), os[2].held(10*sec); before+after > 0 || !strings.HasPrefix(stats.Reason, openReason) {
				t.Errorf("held %d calls before and %d after, and ended with %+v", before, after, stats)
			}
		})
	}
}

func TestOverloadForTenMinutes(t *testing.T) {
	for _, s := range []server{{"pool", 6, 300 * ms, 0.8}, {"cores", 2, 200 * ms, 0.2}, {"thrashing", 4, 300 * ms, 0.4}} {
		seeds(t, s.String(), 1, func(t *testing.T, seed uint64) {
			at := s.flows()
			os, _ := offer(seed, at(3, 10*sec, 610*sec), at(0.5, 0, 10*sec))
			s.check(t, os[0], 11*sec, 610*sec)
			s.check(t, os[0], 490*sec, 610*sec)
		})
	}
}

// Nothing ends, so until clients give up it looks like a server whose calls are slow.
func TestCollapseFromColdEnds(t *testing.T) {
	for _, s := range []server{{"thrashing", 2, 20 * ms, 0}, {"thrashing", 8, 40 * ms, 0.4}, {"cores", 2, 20 * ms, 0.4}} {
		seeds(t, s.String(), 2, func(t *testing.T, seed uint64) {
			f := s.flows()(3, 0, 14*sec)
			f.timeout = 2 * sec
			os, _ := offer(seed, f)
			s.check(t, os[0], 7*sec, 14*sec)
		})
	}
}

func TestCapacityFalls(t *testing.T) {
	seeds(t, "", 3, func(t *testing.T, seed uint64) {
		s := server{"pool", 8, 40 * ms, 0.2}
		slower := s.flows()(3, 3*sec, 9*sec)
		before := slower
		before.from, before.to, before.cost = 0, 3*sec, logNormal(s.mean/5, s.sigma)
		os, _ := offer(seed, slower, before)
		s.check(t, os[0], 5*sec, 9*sec)
	})
}

func TestOverloadOfOneRouteHoldsUpNoOther(t *testing.T) {
	for _, c := range []struct {
		overloaded server
		other      cost
	}{
		{server{"pool", 8, 200 * ms, 0.2}, exponential(5 * ms)},
		{server{"pool", 4, 20 * ms, 0.2}, logNormal(2*sec, 0.5)},
		{server{"pool", 4, 20 * ms, 0.2}, logNormal(20*ms, 0.5)},
	} {
		seeds(t, c.overloaded.String(), 2, func(t *testing.T, seed uint64) {
			other := flow{route: "other", rate: 100, to: 12 * sec, cost: c.other, backend: roomy}
			os, _ := offer(seed, c.overloaded.flows()(3, 4*sec, 12*sec), other)
			c.overloaded.check(t, os[0], 7*sec, 12*sec)
			if n := os[1].held(0); n > 0 {
				t.Errorf("held %d calls on the other route", n)
			}
		})
	}
}

func TestQuickRouteIsSparedOnSharedCores(t *testing.T) {
	seeds(t, "", 3, func(t *testing.T, seed uint64) {
		s := server{"cores", 4, 50 * ms, 0.2}
		at := s.flows()
		quick := at(1, 0, 9*sec)
		quick.route, quick.cost = "quick", even(2*ms)
		os, _ := offer(seed, at(3, 2*sec, 9*sec), quick, at(0.4, 0, 2*sec))
		if held, slowdown := os[1].held(3*sec), os[1].slowdown(4*sec, 9*sec); held > 0 || slowdown > 4 {
			t.Errorf("held %d quick calls, whose p99 is %.1f times the unloaded one", held, slowdown)
		}
		s.check(t, os[0], 4*sec, 9*sec)
	})
}

// A limit can't tell them apart before they run, and would lose more than it saved.
func TestQuickCallsOnAnOverloadedRouteAreNotHeld(t *testing.T) {
	seeds(t, "", 3, func(t *testing.T, seed uint64) {
		quick := flow{rate: 100, to: 8 * sec, cost: even(5 * ms), backend: roomy}
		slow := server{"pool", 8, 300 * ms, 0.2}.flows()(3, 2*sec, 8*sec)
		slow.timeout = 2 * sec
		if os, _ := offer(seed, quick, slow); os[0].held(0) > 0 {
			t.Errorf("held %d quick calls", os[0].held(0))
		}
	})
}

func TestManyRoutesShareOneBottleneck(t *testing.T) {
	for _, routes := range []int{5, 40, 200} {
		seeds(t, fmt.Sprint(routes), 1, func(t *testing.T, seed uint64) {
			s := server{"pool", 8, 20 * ms, 0.4}
			at := s.flows()
			var flows []flow
			for i := range routes {
				calm, surge := at(0.5/float64(routes), 0, 4*sec), at(3/float64(routes), 4*sec, 8*sec)
				calm.route, surge.route = fmt.Sprint(i), fmt.Sprint(i)
				flows = append(flows, calm, surge)
			}
			each, _ := offer(seed, flows...)
			var all outcomes
			for _, os := range each {
				all = append(all, os...)
			}
			s.check(t, all, 5*sec, 8*sec)
		})
	}
}

func TestFixedClientsAreNotShed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f, start := New(gate.Config{}, 0), flow{backend: pool(8)}, time.Now()
		var wg sync.WaitGroup
		for range 200 {
			time.Sleep(ms)
			wg.Go(func() {
				for time.Since(start) < 10*sec {
					f.call(s, &outcome{work: 20 * ms})
				}
			})
		}
		wg.Wait()
		if stats := s.Stats(); stats.Refused > 0 || stats.Succeeded < 3800 {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestOptionsBoundTheLimit(t *testing.T) {
	for name, c := range map[string]struct {
		config      gate.Config
		least, most int
	}{
		"min": {gate.Config{Min: 12}, 12, 24},
		"max": {gate.Config{Max: 3}, 3, 3},
		"law": {gate.Config{NewLaw: func() law.Law { return law.Fixed(30) }}, 30, 30},
	} {
		seeds(t, name, 1, func(t *testing.T, _ uint64) {
			var heard int
			var mu sync.Mutex
			c.config.Observer = func(e gate.Event) {
				mu.Lock()
				defer mu.Unlock()
				heard = e.Decision.Limit
			}
			s, f := New(c.config, 0), flow{backend: pool(4)}
			var wg sync.WaitGroup
			defer wg.Wait()
			for range 1800 {
				wg.Go(func() { f.call(s, &outcome{work: 20 * ms}) })
				time.Sleep(20 * ms / 12)
			}
			mu.Lock()
			last := heard
			mu.Unlock()
			stats := s.Stats()
			if min(stats.Limit, stats.InFlight, last) < c.least || max(stats.Limit, stats.InFlight, last) > c.most || stats.Refused == 0 || stats.Waiting == 0 {
				t.Errorf("heard of a limit of %d, with %+v", last, stats)
			}
		})
	}
}

func TestRoutesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(gate.Config{}, 0)
		call := func(route string) {
			release, err := s.Admit(context.Background(), Request{Route: route})
			if err != nil {
				t.Fatal(err)
			}
			release(nil)
		}
		for i := range 1000 {
			call(fmt.Sprint(i))
		}
		routes := s.admission.guard.routes.byName
		if len(routes) > maxRoutes+1 {
			t.Errorf("%d routes", len(routes))
		}
		time.Sleep(2 * routeIdle)
		if call("new"); routes["new"] == nil {
			t.Error("idle routes made no room")
		}
	})
}
