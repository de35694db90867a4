package verdict

import (
	"fmt"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
)

const (
	// minWaits is the fewest waits that are a pattern.
	minWaits = 20

	// shortTurn is the seconds of work between waits under which switching goroutines,
	// at a microsecond or several, is a large part of it. A longer one would call
	// healthy worker pools contended.
	shortTurn = 20e-6

	// A crowd is so many goroutines waiting for each that runs. Beside idle processors a
	// lock is blamed for a handful, since two goroutines can make no more than one wait.
	// Lower ones would blame a lock whose removal gains little.
	crowd   = 1.5
	handful = 1.0 / 3
)

// A contention is goroutines that wait for each other, at one kind of thing.
type contention struct {
	cause     evidence.Cause
	sites     []*evidence.Site
	waiting   float64 // goroutines, on average
	waits     int
	turn      float64 // seconds of work for each wait
	switching bool    // the cost is in the number of waits, more than in their length
}

// surveyContention looks for goroutines that wait for each other more than for anything
// else, where it costs: processors stand idle for it, or spend their time switching.
func (j *judge) surveyContention() {
	if j.runtime != &j.Traced {
		return
	}
	running := j.busy * j.Traced.Procs.Value()
	outside, outsideWaits := j.waiters(j.outside())
	for _, c := range []*contention{
		{cause: evidence.Lock, sites: j.sites(0, evidence.Lock)}, // no goroutine idles on one
		{cause: evidence.Channel, sites: j.sites(j.foreground(), evidence.Channel)},
	} {
		if c.waiting, c.waits = j.waiters(c.sites); c.waits < minWaits {
			continue
		}
		c.turn = running * j.Traced.Busy.Weight / float64(c.waits)
		c.switching = c.turn < shortTurn && running >= 0.3 && c.waits > 5*outsideWaits
		if c.switching || c.waiting >= outside && j.heldUp(c, running) {
			j.fight = c
			return
		}
	}
}

// heldUp reports whether the goroutines that wait could have been at work.
func (j *judge) heldUp(c *contention, running float64) bool {
	crowded := c.waiting >= max(1, crowd*running)
	switch {
	case c.cause == evidence.Channel: // workers that wait while nothing runs are only waiting for input
		return crowded && j.busy < full && running >= 0.7
	case j.busy < full:
		return c.waiting >= handful*max(1, running)
	}
	return crowded && c.waiting > j.Traced.Queue.Value() // those who spin for a lock fill processors too
}

func (j *judge) contended() bool {
	c, r := j.fight, &j.Report
	if c == nil {
		return false
	}
	r.say("Waits on %ss: %s a second, with %s of work for each.", c.cause, amount(float64(c.waits)/j.Traced.Busy.Weight), duration(c.turn))
	j.reportSites(c.sites)
	where, what := "", ""
	if len(r.Sites) > 0 {
		s := r.Sites[0]
		where, what = fmt.Sprintf(", most of all at %s:%d", s.File, s.Line), s.What
	}
	try := c.remedies(what)
	if j.heavyCollector() {
		try = append(try, "allocate less, or raise GOGC: the collector takes much of the time too.")
	}
	if what == "chan receive" && !c.switching { // the channel is empty, and not fought over
		return r.conclude(Waiting, "goroutines wait for a busy one to send"+where+".", try...)
	}
	r.figure("contending", c.waiting)
	return r.conclude(Contended, fmt.Sprintf("the time goes on %ss%s.", c.cause, where), try...)
}

// remedies says what to try, the likeliest first, given what the longest waits are for.
func (c *contention) remedies(what string) []string {
	const fewer = "run fewer workers, since more only add to the wait; flyball sweep finds how many."
	switch {
	case c.cause == evidence.Lock:
		return []string{
			"hold the lock for less of the work, shard it, or give each goroutine its own state and merge at the end.",
			"take the lock once for a batch of items.", fewer,
		}
	case c.switching:
		return []string{
			"send batches and not single items; flyball.ForEach and Stream batch by themselves.",
			"give the channel a larger buffer, so that neither side has to stop for each item.", fewer,
		}
	case what == "chan send":
		return []string{
			"move work out of the goroutine that receives, or run several of it.",
			"give the channel a larger buffer if items come in bursts.", fewer,
		}
	}
	return []string{"move work out of the goroutine that the others wait for, or run several of it.", fewer}
}
