package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

const (
	// A site is in the background if it is passed this many times less often than the
	// busiest. A higher ratio lets tickers and main's wait for the end outweigh the work.
	background = 10

	// minWaits is the fewest waits that are a pattern.
	minWaits = 20

	// shortTurn is the seconds of work between waits under which switching goroutines,
	// at a microsecond or several, is a large part of it. A longer one would call
	// healthy worker pools contended.
	shortTurn = 20e-6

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
		j.Report.say("%s:%d: %s goroutines wait on average (%s in %s, %d times).", s.File, s.Line, amount(goroutines), s.What, s.Function, s.Waits)
	}
}

// contended holds when goroutines wait for each other more than for anything else,
// and it costs: processors stand idle for it, or spend their time switching.
func (j *judge) contended() bool {
	if j.runtime != &j.Traced {
		return false
	}
	running := j.busy * j.Traced.Procs.Value()
	outside, outsideWaits := j.waiters(j.outside())
	for _, cause := range []evidence.Cause{evidence.Lock, evidence.Channel} {
		sites := j.sites(j.foreground(), cause)
		if cause == evidence.Lock { // no goroutine idles on one
			sites = j.sites(0, cause)
		}
		waiting, waits := j.waiters(sites)
		if waits < minWaits {
			continue
		}
		turn := running * j.Traced.Busy.Weight / float64(waits)
		switching := turn < shortTurn && running >= 0.3 && waits > 5*outsideWaits
		queueing := waiting >= max(1, 1.5*running, outside) && j.heldUp(cause, waiting, running)
		if !switching && !queueing {
			continue
		}
		r := &j.Report
		r.figure("contending", waiting)
		r.say("Waits on %ss: %s a second, with %s of work for each.", cause, amount(float64(waits)/j.Traced.Busy.Weight), duration(turn))
		j.reportSites(sites)
		summary := fmt.Sprintf("the time goes on %ss.", cause)
		if len(r.Sites) > 0 {
			s := r.Sites[0]
			summary = fmt.Sprintf("the time goes on %ss, most of all at %s:%d.", cause, s.File, s.Line)
		}
		return r.conclude(Contended, summary, remedy(cause, switching))
	}
	return false
}

// heldUp reports whether so many waiting goroutines could have been at work.
func (j *judge) heldUp(cause evidence.Cause, waiting, running float64) bool {
	if cause == evidence.Lock { // those who spin for a lock fill processors too
		return j.busy < full || waiting > j.Traced.Queue.Value()
	}
	// Workers that wait on a channel while nothing runs are only waiting for input.
	return j.busy < full && running >= 0.7
}

func remedy(cause evidence.Cause, switching bool) string {
	switch {
	case cause == evidence.Lock:
		return "hold the lock for less of the work, shard it, or give each goroutine its own state and merge at the end."
	case switching:
		return "send batches and not single items, or buffer the channel; flyball.ForEach and Stream batch by themselves."
	default:
		return "move work out of the goroutine that the others wait for, or run several of it."
	}
}
