// Package sim is a seeded event simulator. Its clients admit tasks through the
// production governor and laws; only the clock, the machine and the servers are
// make-believe.
//
// A task passes through the stations of a route in turn. Stations are plain
// structs, so a scenario changes the world by setting their fields between
// calls to [World.Run].
package sim

import (
	"math/rand/v2"
	"time"
)

// A World is a clock, a route and the clients that send tasks along it.
type World struct {
	Route   []Station
	Machine Machine
	Clients []*Client
	Rand    *rand.Rand

	// These apply to the clients that join from now on.
	MaxSlowdown float64
	Skew        time.Duration // the most that their clocks differ by

	epoch  time.Duration // the Unix time at which it began
	now    time.Duration
	events []event // a binary heap
	serial uint64  // breaks ties in the order of scheduling
	spare  []*Job
}

// New returns a world with two cores and no limit on memory.
func New(seed uint64, route ...Station) *World {
	const century = 100 * 365 * 24 * time.Hour
	r := rand.New(rand.NewPCG(seed, 0))
	return &World{Route: route, Machine: Machine{Cores: 2}, Rand: r, epoch: time.Duration(r.Int64N(int64(century)))}
}

// Now is the simulated time.
func (w *World) Now() time.Duration { return w.now }

// Run advances the world by d, and returns the sum of what its clients did.
func (w *World) Run(d time.Duration) Stats {
	for _, c := range w.Clients {
		c.account()
		c.Stats, c.Latencies = Stats{Took: d}, c.Latencies[:0]
	}
	end := w.now + d
	for len(w.events) > 0 && w.events[0].at <= end {
		e := w.pop()
		w.now = e.at
		e.target.fire(w)
	}
	w.now = end
	sum := Stats{Took: d}
	for _, c := range w.Clients {
		c.account()
		sum.add(c.Stats)
	}
	return sum
}

// After calls f once d has passed.
func (w *World) After(d time.Duration, f func()) { w.schedule(d, call(f)) }

type event struct {
	at     time.Duration
	serial uint64
	target interface{ fire(*World) }
}

type call func()

func (f call) fire(*World) { f() }

func (e *event) before(o *event) bool { return e.at < o.at || e.at == o.at && e.serial < o.serial }

// The heap is written out because container/heap would allocate for each event.
func (w *World) schedule(d time.Duration, target interface{ fire(*World) }) {
	w.serial++
	e := event{w.now + d, w.serial, target}
	w.events = append(w.events, e)
	i := len(w.events) - 1
	for ; i > 0 && e.before(&w.events[(i-1)/2]); i = (i - 1) / 2 {
		w.events[i] = w.events[(i-1)/2]
	}
	w.events[i] = e
}

func (w *World) pop() event {
	h, n := w.events, len(w.events)-1
	first, last := h[0], h[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&last) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = last
	w.events = h[:n]
	return first
}
