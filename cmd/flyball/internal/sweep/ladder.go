package sweep

import (
	"math"
	"slices"
)

const (
	// tolerance is how much slower than the best the knee may be, and how much faster
	// a rung must be to gain. Less finds a higher knee, and needs more runs to see it.
	tolerance = 0.05

	// flatRungs is how many rungs in a row must gain nothing to end the ladder. One
	// would end it at an unlucky run; three loads the program at eight times its need.
	flatRungs = 2

	// While every run times out, the ladder climbs to timeoutTop in search of one that
	// does not. Higher finds more, and waits longer on a program that always hangs.
	timeoutTop = 256

	// topRung is the library's default ceiling, above which FLYBALL_LIMIT changes nothing.
	topRung = 8192
)

// firstRungs doubles from 1 to twice the cores, and takes in the cores themselves.
func firstRungs(cores int) []int {
	counts := []int{cores, 1}
	for n := 1; n < 2*cores || n < 1<<flatRungs; n *= 2 {
		counts = append(counts, 2*n)
	}
	return distinct(counts)
}

// rungs returns the cells at fixed counts for one GOMAXPROCS, by rising count.
func (s *sweep) rungs(procs int) []*cell {
	return slices.DeleteFunc(slices.Clone(s.cells), func(c *cell) bool { return c.procs != procs || c.count == adaptive })
}

// climb adds a rung to each of the default ladders that still gains.
func (s *sweep) climb() {
	for _, procs := range s.procs {
		rungs := s.rungs(procs)
		if top := rungs[len(rungs)-1].count; len(s.counts) == 0 && top < topRung && gains(rungs) {
			s.cells = append(s.cells, &cell{setting: setting{2 * top, procs}})
		}
	}
}

func gains(rungs []*cell) bool {
	if top := rungs[len(rungs)-1]; top.failure != nil {
		return top.failure.Kind == timedOut && top.count < timeoutTop && !slices.ContainsFunc(rungs, (*cell).scored)
	}
	split := len(rungs) - flatRungs
	return briefest(rungs[split:])*(1+tolerance) < briefest(rungs[:split])
}

// briefest goes by single runs, since noise only ever adds time.
func briefest(cells []*cell) float64 {
	least := math.Inf(1)
	for _, c := range cells {
		for _, r := range c.runs {
			if c.scored() {
				least = min(least, r.Seconds)
			}
		}
	}
	return least
}
