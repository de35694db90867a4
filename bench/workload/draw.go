package workload

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"
)

// Draw returns the family's parameters for a seed, which must be at least 1.
//
// Ranges are log-uniform and stratified. Seeds 1 to 5 take each range's ends,
// quartiles and middle, seed 1 the middle. Each further five seeds take a random
// point in each fifth of it.
func Draw(f Family, seed int) Params {
	const us, ms = time.Microsecond, time.Millisecond
	d := drawer{f, seed}
	p := Params{Family: f, Seed: seed}
	server := func(lo, hi float64) {
		p.K = count(d.unit("k"), lo, hi)
		p.Service = duration(d.unit("service"), 2*ms, 20*ms)
	}
	switch f {
	case CPU:
		p.Service = duration(d.unit("service"), 50*us, 5*ms)
	case Grep: // The seed only orders the files.
	case Scan:
		p.K = count(d.unit("k"), 4, 16)
		p.Service = duration(d.unit("service"), 200*us, 2*ms)
	case Find:
		p.Service = duration(d.unit("service"), ms, 5*ms)
	case Memory:
		p.Bytes = count(d.unit("bytes"), 40e3, 4e6)
		p.Service = duration(d.unit("service"), ms, 20*ms)
	case HTTP:
		p.K = count(d.unit("k"), 50, 500)
		p.Service = duration(d.unit("service"), 5*ms, 50*ms)
	case Tail:
		server(20, 200)
		p.Sigma = hundredths(d.unit("sigma"), 0.5, 1.5)
	case Thrash:
		server(10, 100)
	case Fragile:
		server(2, 5)
	case Reject:
		server(10, 200)
	case Shift:
		ks, services := d.path("k", seed%2 == 1), d.path("service", seed%3 == 0)
		for i := range ks {
			p.Phases = append(p.Phases, Phase{count(ks[i], 10, 100), duration(services[i], 2*ms, 20*ms)})
		}
	}
	// Any four seeds in a row meet every pairing of Jitter and Sharing.
	switch f {
	case Thrash, Fragile, Shift:
		p.Power = hundredths(d.unit("power"), 0.5, 1)
		p.Sharing = seed%4 >= 2
		p.Jitter = seed%2 == 1
	case HTTP, Reject:
		p.Jitter = seed%2 == 1
	default:
	}
	return p
}

// A drawer gives each named parameter its own order of strata, so that
// parameters do not rise and fall together.
type drawer struct {
	family Family
	seed   int
}

// unit returns the parameter's place in its range, from 0 to 1.
func (d drawer) unit(name string) float64 {
	block, i := (d.seed-1)/5, (d.seed-1)%5
	h := fnv.New64a()
	_, _ = h.Write([]byte(string(d.family) + " " + name)) // A hash never fails.
	r := rand.New(rand.NewPCG(h.Sum64(), uint64(block)))

	strata := []float64{2, 0, 1, 3, 4}
	rest := strata[1:]
	r.Shuffle(len(rest), func(a, b int) { rest[a], rest[b] = rest[b], rest[a] })
	if block == 0 {
		return strata[i] / 4
	}
	for range i {
		r.Float64()
	}
	return (strata[i] + r.Float64()) / 5
}

// path returns three places in a tenfold range: a jump of 2 to 10 times, then
// one the other way, cut short by the range's end.
func (d drawer) path(name string, rises bool) [3]float64 {
	least := math.Log10(2)
	out := least + (1-least)*d.unit(name+" out")
	back := least + (1-least)*d.unit(name+" back")
	start := (1 - out) * d.unit(name)
	path := [3]float64{start, start + out, max(0, start+out-back)}
	if !rises {
		for i := range path {
			path[i] = 1 - path[i]
		}
	}
	return path
}

func between(u, lo, hi float64) float64 { return lo * math.Pow(hi/lo, u) }

func count(u, lo, hi float64) int { return int(math.Round(between(u, lo, hi))) }

func hundredths(u, lo, hi float64) float64 { return math.Round(100*between(u, lo, hi)) / 100 }

func duration(u float64, lo, hi time.Duration) time.Duration {
	return time.Duration(between(u, float64(lo), float64(hi))).Round(10 * time.Microsecond)
}
