package verdict

import (
	"cmp"
	"path"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

const (
	// A site is in the background if it is passed this many times less often than the
	// busiest. A higher ratio lets tickers and main's wait for the end outweigh the work.
	background = 10

	sitesShown = 3
)

// sites returns those with the given causes and at least so many waits, longest first.
func (j *judge) sites(least int, causes ...evidence.Cause) []*evidence.Site {
	var sites []*evidence.Site
	for _, s := range j.Sites {
		if slices.Contains(causes, s.Cause) && s.Seconds > 0 && s.Waits >= least {
			sites = append(sites, s)
		}
	}
	slices.SortStableFunc(sites, func(a, b *evidence.Site) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return sites
}

// foreground returns the fewest waits at a site that is part of the work.
func (j *judge) foreground() int {
	busiest := 0
	for _, s := range j.Sites {
		busiest = max(busiest, s.Waits)
	}
	return busiest / background
}

// outside returns the sites at which the work waits for something other than itself.
func (j *judge) outside() []*evidence.Site {
	return j.sites(j.foreground(), evidence.Network, evidence.Timer, evidence.Call)
}

// waiters returns how many goroutines waited at sites on average, and in how many waits.
func (j *judge) waiters(sites []*evidence.Site) (goroutines float64, waits int) {
	for _, s := range sites {
		goroutines, waits = goroutines+s.Seconds/j.Traced.Busy.Weight, waits+s.Waits
	}
	return goroutines, waits
}

// reportSites names the first few sites, in the program's own code if it has any.
func (j *judge) reportSites(sites []*evidence.Site) {
	if own := slices.DeleteFunc(slices.Clone(sites), func(s *evidence.Site) bool { return !s.Own }); len(own) > 0 {
		sites = own
	}
	for _, s := range sites[:min(len(sites), sitesShown)] {
		if s.File == "" || s.Seconds < sites[0].Seconds/100 {
			continue
		}
		goroutines := s.Seconds / j.Traced.Busy.Weight
		j.Report.Sites = append(j.Report.Sites, Site{s.What, s.Function, s.File, s.Line, s.Waits, round(goroutines)})
		j.Report.say("%s:%d: %s goroutines wait on average (%s in %s, %d times).", s.File, s.Line, amount(goroutines), s.What, path.Base(s.Function), s.Waits)
	}
}
