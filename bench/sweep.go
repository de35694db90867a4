package main

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
)

const (
	kneeShare = 0.95 // of the best goodput, by the knee's definition
	pastPeak  = 0.8  // a rung under this share of the best is past the peak
	flat      = 0.98 // goodputs this close count as equal
	finest    = 1.04 // limits this close need nothing between them
	retrials  = 3    // second looks in a row at limits that may have won by luck
	finalists = 3    // the best rungs, which are all run again
	widestTie = 0.02 // the most goodput that the best limit gives up to be smaller
)

// limits is the result of a sweep.
type limits struct {
	Best int `json:"best"`
	Knee int `json:"knee"`
}

// sweep finds the best fixed limit and the knee in few trials, starting from a
// guess, which is always a candidate. try returns a limit's goodput.
func sweep(guess int, try func(limit int) (float64, error)) (limits, error) {
	s := &sweeper{try: try, trials: map[int][]float64{}}
	s.ladder(guess)
	// Doubt comes first, or refining would chase a lucky rung.
	s.confirm(guess)
	for range 2 {
		s.doubt()
		s.refine()
	}
	if s.err == nil && s.top() == 0 {
		s.err = errors.New("no fixed limit finished any work")
	}
	return limits{Best: s.best(), Knee: s.knee()}, s.err
}

type sweeper struct {
	try    func(limit int) (float64, error)
	trials map[int][]float64
	err    error // once set, trials score 0 without running
}

func (s *sweeper) trial(limit int) float64 {
	var goodput float64
	if s.err == nil {
		goodput, s.err = s.try(limit)
	}
	s.trials[limit] = append(s.trials[limit], goodput)
	return goodput
}

// ladder climbs and descends from the guess until the peak is bracketed. A
// plateau only lengthens its stride: grep, for one, gains again far out, where
// a larger heap is collected less often. One poor rung may be noise, so it takes
// two to stop the climb, or one that dies.
func (s *sweeper) ladder(guess int) {
	s.trial(guess)
	for n, stride, poor := guess, 2, 0; n < ceiling && poor < 2; {
		n = min(stride*n, ceiling)
		before := s.top()
		switch goodput := s.trial(n); {
		case goodput == 0:
			poor = 2
		case goodput < pastPeak*before:
			stride, poor = 2, poor+1
		case goodput*flat <= before:
			stride, poor = 4, 0
		default:
			stride, poor = 2, 0
		}
	}
	for n := guess; n > 1 && s.goodput(n) >= pastPeak*s.top(); {
		n /= 2
		s.trial(n)
	}
}

// confirm runs the best rungs again, and the guess if it came near them. That
// also measures the noise.
func (s *sweeper) confirm(guess int) {
	rungs := s.tried()
	slices.SortStableFunc(rungs, func(a, b int) int { return cmp.Compare(s.goodput(b), s.goodput(a)) })
	near := pastPeak * s.top()
	for rank, n := range rungs {
		if (rank < finalists || n == guess) && s.goodput(n) >= near {
			s.trial(n)
		}
	}
}

// doubt repeats the best limit's trial, and its successor's if it then loses.
// Then it gives a second chance to the first limit that noise may have kept
// from being the knee.
func (s *sweeper) doubt() {
	for range retrials {
		if best := s.best(); len(s.trials[best]) == 1 {
			s.trial(best)
		}
	}
	if n := s.first((kneeShare - s.noise()) * s.level()); n < s.knee() {
		s.trial(n)
	}
}

// refine splits the gaps below the knee and beside the best until they are
// narrow, or flat enough to hide nothing that noise would not.
func (s *sweeper) refine() {
	for s.splitOne() {
	}
}

func (s *sweeper) splitOne() bool {
	tried, best, knee := s.tried(), s.best(), s.knee()
	blur := 2 * s.noise() * s.top()
	for i := 1; i < len(tried); i++ {
		lo, hi := tried[i-1], tried[i]
		if hi-lo == 1 || float64(hi) <= finest*float64(lo) {
			continue
		}
		distinct := math.Abs(s.goodput(hi)-s.goodput(lo)) >= blur
		steep := distinct && min(s.goodput(lo), s.goodput(hi)) < flat*s.top()
		// Level ends can hide a peak between them while they are far apart,
		// but not in the midst of a plateau.
		wide := 2*hi > 3*lo && (lo <= knee || s.noise() < 1-flat)
		if hi == knee && distinct || (lo == best || hi == best) && (steep || wide) {
			mid := int(math.Round(math.Sqrt(float64(lo * hi))))
			s.trial(min(max(mid, lo+1), hi-1))
			return true
		}
	}
	return false
}

func (s *sweeper) tried() []int { return slices.Sorted(maps.Keys(s.trials)) }

func (s *sweeper) goodput(limit int) float64 { return mean(s.trials[limit]) }

func (s *sweeper) top() float64 {
	var top float64
	for limit := range s.trials {
		top = max(top, s.goodput(limit))
	}
	return top
}

// noise estimates a trial's standard deviation, as a share of its goodput, from
// the limits that were run more than once.
func (s *sweeper) noise() float64 {
	var squares, freedom float64
	for limit, trials := range s.trials {
		if slices.Contains(trials, 0) {
			continue // A death is not noise.
		}
		for _, goodput := range trials {
			off := goodput/s.goodput(limit) - 1
			squares += off * off
		}
		freedom += float64(len(trials) - 1)
	}
	return math.Sqrt(squares / max(1, freedom))
}

// level is the goodput of the peak or plateau: the mean of what noise can't tell
// from the top, since the top itself is the luckiest of many.
func (s *sweeper) level() float64 {
	top := s.top()
	floor := (1 - 3*s.noise()) * top
	var tied []float64
	for _, n := range s.tried() {
		if s.goodput(n) >= floor {
			tied = append(tied, s.trials[n]...)
		}
	}
	return min(top, mean(tied)) // Rounding must not lift it past the top.
}

// best is the smallest limit that ties with the top. Ties are narrow, since a
// weak best limit would flatter every contender.
func (s *sweeper) best() int {
	return s.first(max(s.level(), (1-min(s.noise(), widestTie))*s.top()))
}

func (s *sweeper) knee() int { return s.first(kneeShare * s.level()) }

// first returns the smallest limit that reached a goodput.
func (s *sweeper) first(goodput float64) int {
	tried := s.tried()
	return tried[slices.IndexFunc(tried, func(n int) bool { return s.goodput(n) >= goodput })]
}
