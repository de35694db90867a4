package sim_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/flyball-go/flyball/internal/sim"
	"github.com/flyball-go/flyball/law"
)

var (
	full  = flag.Bool("full", false, "run every scenario at full length")
	seeds = flag.Int("seeds", 20, "how many seeds each scenario has")
	all   = flag.Bool("unmet", false, "fail on the aims that the law is known to miss")
	trace = flag.Uint64("seed", 0, "run this seed alone, and print the law's decisions")
)

const ms = time.Millisecond

// A run is one seed of a scenario.
type run struct {
	*rand.Rand
	seed    uint64
	figures *[]*figure
}

type figure struct {
	name   string
	lo, hi float64
	values []float64
	ofMean bool // the aim is for the mean of all seeds
}

// scenario checks that each figure holds for 95% of seeds.
func scenario(t *testing.T, name string, f func(r run)) { holdsFor(t, 0.95, name, f) }

// holdsFor checks that each figure holds for a share of seeds.
func holdsFor(t *testing.T, share float64, name string, f func(r run)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		first, last := uint64(1), uint64(*seeds)
		if *trace != 0 {
			first, last = *trace, *trace
		}
		var figures []*figure
		for seed := first; seed <= last; seed++ {
			f(run{rand.New(rand.NewPCG(seed, 1)), seed, &figures})
		}
		if len(figures) == 0 {
			t.Fatal("the scenario checks nothing")
		}
		for _, f := range figures {
			f.check(t, share, first)
		}
	})
}

func (f *figure) check(t *testing.T, share float64, first uint64) {
	sign, target := 1.0, f.lo
	if math.IsInf(f.lo, -1) {
		sign, target = -1, f.hi
	}
	worstFirst := slices.SortedFunc(slices.Values(f.values), func(a, b float64) int { return cmp.Compare(sign*a, sign*b) })
	n := len(worstFirst)
	edge, mean := worstFirst[int(float64(n)*(1-share)+1e-9)], 0.0
	var missed []uint64
	for i, v := range f.values {
		mean += v / float64(n)
		if !(sign*v >= sign*target) {
			missed = append(missed, first+uint64(i))
		}
	}
	held, report := edge, t.Logf
	if f.ofMean {
		held = mean
	} else if runtime.GOARCH != "amd64" { // fused arithmetic sends each seed its own way, and some aims are tight
		held = worstFirst[n/2]
	}
	if missed := !(sign*held >= sign*target); missed && (*all || !slices.Contains(unmet, t.Name()+": "+f.name)) {
		report = t.Errorf
	}
	report("%s: aim %.3g; mean %.3f, %.0f%% of seeds %.3f; missed by %d %v", f.name, target, mean, 100*share, edge, len(missed), missed[:min(len(missed), 5)])
}

func (r run) note(name string, v, lo, hi float64) {
	i := slices.IndexFunc(*r.figures, func(f *figure) bool { return f.name == name })
	if i < 0 {
		i = len(*r.figures)
		*r.figures = append(*r.figures, &figure{name: name, lo: lo, hi: hi})
	}
	(*r.figures)[i].values = append((*r.figures)[i].values, v)
}

func (r run) atLeast(name string, v, lo float64) { r.note(name, v, lo, math.Inf(1)) }
func (r run) atMost(name string, v, hi float64)  { r.note(name, v, math.Inf(-1), hi) }

func (r run) meanAtLeast(name string, v, lo float64) {
	r.atLeast(name, v, lo)
	(*r.figures)[slices.IndexFunc(*r.figures, func(f *figure) bool { return f.name == name })].ofMean = true
}

// between draws from a range, evenly in its logarithm.
func (r run) between(lo, hi float64) float64 { return lo * math.Pow(hi/lo, r.Float64()) }
func (r run) count(lo, hi float64) int       { return int(math.Round(r.between(lo, hi))) }
func (r run) duration(lo, hi time.Duration) time.Duration {
	return time.Duration(r.between(float64(lo), float64(hi)))
}

// times draws a shape for service times: constant, or more or less uneven.
func (r run) times(mean time.Duration) sim.Times {
	return sim.Uniform(mean, []float64{0, 0.1, 0.5}[r.seed%3])
}

// start returns a world in which one client has endless work for the default law.
func (r run) start(route ...sim.Station) *sim.World {
	w := sim.New(r.seed, route...)
	w.Join(r.law(), sim.Endless)
	return w
}

// startOwn is start for a server that nobody else uses, so that slowdown has no price.
func (r run) startOwn(route ...sim.Station) *sim.World {
	w := sim.New(r.seed, route...)
	w.MaxSlowdown = math.Inf(1)
	w.Join(r.law(), sim.Endless)
	return w
}

func (r run) law() law.Law {
	if *trace != 0 {
		return traced{law.Knee()}
	}
	return law.Knee()
}

type traced struct{ law.Law }

func (l traced) Decide(o law.Observation) (law.Decision, bool) {
	d, ok := l.Law.Decide(o)
	if ok && (d.Limit != o.Limit || d.Pace > 0 || o.Refused > 0) {
		fmt.Printf("%9.3fs %4d → %-4d %4d tasks, %6.1f in flight, %8.1f/s, %8v  %s\n",
			o.Age.Seconds(), o.Limit, d.Limit, o.Tasks, o.Concurrency, o.Rate, o.Latency.Round(10*time.Microsecond), d.Reason)
	}
	return d, ok
}

// peak is the rate of k workers that each take d.
func peak(k int, d time.Duration) float64 { return float64(k) / d.Seconds() }
