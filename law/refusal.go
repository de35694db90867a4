package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// episodeGap is the successes that part one episode of refusals from the next. More
	// estimates a quota more closely, after more refusals.
	episodeGap = 16

	// calmTasks is how many tasks must succeed for each refusal before a settled law risks
	// another. Fewer finds new capacity sooner, and is refused more.
	calmTasks = 150

	// firstCalm is that many after the first episode. It doubles with each, so that a young
	// estimate is tested sooner.
	firstCalm = 4

	// refusalCost is how many successes a refusal is worth when the two remedies are compared.
	// Less prefers the one that gets more through, however often it is refused.
	refusalCost = 4

	// When something runs out, one part in sparedPart of it is left for others. Fewer parts cost more speed.
	sparedPart = 8

	// A quota has moved if the rate that gets through changes by quotaChange. Estimates are then
	// as young as after youngEpisodes. A smaller change takes noise for a new quota.
	quotaChange   = 0.2
	youngEpisodes = 5
)

// refusals wraps the search, for a server that refuses work.
//
// A refusal does not say whether the server counts calls in flight or calls a second. So
// there are two remedies: a ceiling on the search (ceiling.go), and pacing in its place
// (pace.go). It uses the one that got more through, and ever more rarely retries the other.
type refusals struct {
	search   search
	ceiling  ceiling
	edge     edge
	pace     pace
	failures failures

	pacing   bool
	retrying bool // the remedy in use is the one that did worse
	scores   struct{ ceiling, pace float64 }

	episode  episode
	episodes int     // since the quota last moved
	lastRate float64 // that got through in the one before
}

// An episode is a run of refusals, and the calm that follows it.
type episode struct {
	began    time.Duration
	done     int64 // successes by then
	admitted int64 // and with the tasks that were being served
	refused  int
}

// A result is what came of an episode.
type result struct {
	rate         float64 // of successes
	refusedShare float64 // refusals for each of them
}

func (r *refusals) Decide(o Observation) (Decision, bool) {
	switch {
	case o.Refused > 0:
		return r.refused(o), true
	case o.Exhausted:
		return r.failed(o, o.Running-o.Running/sparedPart, "something has run out"), true
	case r.pacing:
		return r.keepPace(o)
	case r.failures.comeWithRise(o):
		return r.failed(o, max(r.failures.safe, o.Limit-o.Ended.Failed), "tasks fail"), true
	}
	d, decided := r.searchUnderCeiling(o)
	if decided {
		r.failures.accept(o)
	}
	return d, decided
}

func (r *refusals) searchUnderCeiling(o Observation) (Decision, bool) {
	if r.ceiling.isDueToRise(o, r.calm()) && r.search.isHeldDown(o) {
		return r.ceiling.rise(o, &r.search), true
	}
	return r.search.decide(o, r.ceiling.within(o))
}

// failed goes back to a limit that had no failures. They are not retried, so pacing is not worth a try.
func (r *refusals) failed(o Observation, limit int, what string) Decision {
	if o.calls()-r.episode.done >= episodeGap {
		r.episode = episode{began: o.Age, done: o.calls(), admitted: o.calls()}
		r.episodes++
	}
	r.episode.refused += failureCost * int(r.failures.pending.add(o.Ended).failed) // the item is lost
	r.pacing, r.failures.pending = false, count{}
	return r.ceiling.lower(o, &r.search, limit, fmt.Sprintf("%s with %d in flight", what, o.Limit))
}

func (r *refusals) keepPace(o Observation) (Decision, bool) {
	if r.pace.hasOutrunWork(o) {
		*r = refusals{search: r.search}
		return r.search.moveTo(o, o.Limit, o.Max, "the work no longer keeps up with the pace"), true
	}
	return r.pace.decide(o, r.calm())
}

func (r *refusals) refused(o Observation) Decision {
	served := o.calls() + int64(o.Running)
	if !r.pacing {
		r.pace.trip = max(o.Typical, shortestTrip)
	}
	switch {
	case r.episode.refused == 0:
		r.pace.strict = served == 1
		r.episode = episode{began: o.Age, done: o.calls(), admitted: served}
	case o.calls()-r.episode.admitted >= episodeGap:
		if !r.pacing {
			r.edge.note(o, r.ceiling)
		}
		r.choose(r.episode.result(o))
		r.episode = episode{began: o.Age, done: o.calls(), admitted: served}
	case r.pacing && r.pace.hasOvershot():
		r.pace.correct(result{})
	}
	r.episode.refused += o.Refused
	r.episode.admitted = min(r.episode.admitted, served)

	if refusedAlone := o.Running == 0 && o.Limit == 1; refusedAlone && !r.pacing && r.lastRate > 0 {
		// No ceiling is lower, so this is no count of calls in flight.
		r.pacing, r.scores.ceiling, r.episodes = true, 0, min(r.episodes, youngEpisodes/2)
		r.pace.resume(r.lastRate)
	}
	if r.pacing {
		return r.pace.decision("refused")
	}
	// Each refusal retires its slot, which leaves just as many as are served.
	return r.ceiling.lower(o, &r.search, o.Running, fmt.Sprintf("refused with %d in flight", o.Running+1))
}

func (e episode) result(o Observation) result {
	// Tasks that were being served as it began count only so far as others have taken their place.
	done := float64(min(o.calls()-e.done, o.calls()+int64(o.Running)-e.admitted))
	return result{rate: done / max(o.Age-e.began, shortestTrip).Seconds(), refusedShare: float64(e.refused) / done}
}

// choose scores the remedy that was in use, and picks one for the next episode.
func (r *refusals) choose(last result) {
	r.episodes++
	if !r.retrying && math.Abs(math.Log(last.rate/r.lastRate)) > quotaChange && !last.wasOftenRefused() {
		r.episodes = min(r.episodes, youngEpisodes)
	}
	r.lastRate = last.rate

	penalty := 1 + refusalCost*last.refusedShare
	if r.pacing {
		r.pace.correct(last)
		r.scores.pace = max(r.pace.rate, last.rate) / penalty
	} else {
		r.scores.ceiling = last.rate / penalty
	}

	wasPacing, paceIsBetter := r.pacing, r.scores.pace > r.scores.ceiling
	r.retrying = wasPacing == paceIsBetter && r.isTimeToRetry()
	r.pacing = paceIsBetter != r.retrying
	if r.pacing && !wasPacing {
		r.pace.resume(max(last.rate, r.scores.pace))
	}
}

func (r result) wasOftenRefused() bool { return r.refusedShare*episodeGap/2 > 1 }

// isTimeToRetry is true in episodes 1, 2, 4, 8 and so on, unless a ceiling is known not to help.
func (r *refusals) isTimeToRetry() bool {
	if !r.pacing && r.edge.isSharp() {
		return false
	}
	isPowerOfTwo := r.episodes&(r.episodes-1) == 0
	return isPowerOfTwo && r.scores.ceiling > 0 && !(r.pacing && r.pace.strict && r.pace.passed > 0)
}

// calm is how many tasks should succeed before the next rise.
func (r *refusals) calm() float64 {
	if r.retrying {
		return episodeGap
	}
	return min(calmTasks*float64(r.episode.refused), firstCalm*math.Exp2(float64(r.episodes)))
}
