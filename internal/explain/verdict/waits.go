package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flyball-go/flyball/internal/explain/evidence"
	"github.com/flyball-go/flyball/internal/record"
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

// sites returns the foreground's sites with the given causes, longest wait first.
func (j *judge) sites(causes ...evidence.Cause) []*evidence.Site {
	busiest := 0
	for _, s := range j.Sites {
		if s.Cause != evidence.Call {
			busiest = max(busiest, s.Waits)
		}
	}
	var sites []*evidence.Site
	for _, s := range j.Sites {
		// No goroutine idles on a lock, and each in a call holds a thread.
		counts := s.Cause == evidence.Lock || s.Cause == evidence.Call || s.Waits*background >= busiest
		if slices.Contains(causes, s.Cause) && s.Seconds > 0 && counts {
			sites = append(sites, s)
		}
	}
	slices.SortStableFunc(sites, func(a, b *evidence.Site) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return sites
}

// waiters returns how many goroutines waited at sites on average, and in how many waits.
func (j *judge) waiters(sites []*evidence.Site) (goroutines float64, waits int) {
	for _, s := range sites {
		goroutines, waits = goroutines+s.Seconds/j.Traced.Busy.Weight, waits+s.Waits
	}
	return goroutines, waits
}

// name reports the first few sites.
func (j *judge) name(sites []*evidence.Site) {
	for _, s := range sites[:min(len(sites), sitesShown)] {
		if s.File == "" || s.Seconds < sites[0].Seconds/100 {
			continue
		}
		goroutines := s.Seconds / j.Traced.Busy.Weight
		j.Report.Sites = append(j.Report.Sites, Site{s.What, s.Function, s.File, s.Line, s.Waits, record.Round(goroutines)})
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
	outside, _ := j.waiters(j.sites(evidence.Network, evidence.Timer, evidence.Call))
	for _, cause := range []evidence.Cause{evidence.Lock, evidence.Channel} {
		sites := j.sites(cause)
		waiting, waits := j.waiters(sites)
		if waits < minWaits || waiting < outside {
			continue
		}
		turn := running * j.Traced.Busy.Weight / float64(waits)
		switching := turn < shortTurn && running >= 0.5
		// Workers that wait on a channel while nothing runs are only waiting for input.
		queueing := j.busy < 0.85 && waiting >= max(1, 1.5*running) && (cause == evidence.Lock || running >= 0.7 && j.busy < full)
		if !switching && !queueing {
			continue
		}
		r := &j.Report
		r.figure("contending", waiting)
		r.say("Waits on %ss: %s a second, with %s of work for each.", cause, amount(float64(waits)/j.Traced.Busy.Weight), duration(turn))
		j.name(sites)
		summary := fmt.Sprintf("the time goes on %ss.", cause)
		if s := sites[0]; s.File != "" {
			summary = fmt.Sprintf("the time goes on %ss, most of all at %s:%d.", cause, s.File, s.Line)
		}
		return r.rule(Contended, summary, remedy(cause, switching))
	}
	return false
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
