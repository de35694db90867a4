package law

import (
	"cmp"
	"math"
	"time"
)

// Guess is the pool that a person would choose for tasks that wait. [Knee] goes there
// without evidence, and no further.
const Guess = 32

const (
	// firstLimit is where a job starts. Higher swamps a server that can take only two
	// or three calls before anything is known.
	firstLimit = 2

	// usualLook is how long the first tasks have to end before the limit goes to the
	// guess. Shorter swamps small, quick servers; longer delays every slow job.
	usualLook = 20 * time.Millisecond

	// A job of a known size looks for as long as it can earn back: lookPerPool for each pool's
	// worth of tasks, up to longestLook.
	lookPerPool = 600 * time.Microsecond
	longestLook = 2 * usualLook

	// Later looks last for a quarter of the wait so far. More notices idle cores later.
	looksPerWait = 4

	// A task that uses under waitingShare of a core is one that waits. Higher holds tasks
	// that compute to the guess, on a machine with more cores than that.
	waitingShare = 0.5

	// nearlyOne is the room for a task that counts as enough, since a reading of the CPU is
	// inexact. Lower starts more tasks than there are cores.
	nearlyOne = 0.9

	// A job that a guessed pool would do in shortJob round trips leaps to the guess at once. More makes
	// longer jobs swamp a small server for a moment; fewer spends more of a short one on the climb.
	shortJob = 64

	// stepFromGuess is the first rise from the guess. Larger climbs sooner, and costs far
	// more on a slow server that the guess has already swamped.
	stepFromGuess = 0.4
)

// starting is the state until a round trip has been measured. It goes by the CPU alone.
type starting struct{}

func (s *search) start(o Observation) string {
	s.state = starting{}
	limit := firstLimit
	if o.CPU > 0 { // the work has begun on one core, and only computes
		limit, s.computing = int(math.Ceil(o.Cores)), true
	}
	s.set(o, cmp.Or(o.Start, limit))
	return "starting"
}

// restart forgets tasks that computed, which are no guide to those that wait.
func (s *search) restart(o Observation) string {
	*s = search{state: starting{}, ceiling: s.ceiling, limit: s.limit}
	s.set(o, clamp(s.limit, firstLimit, Guess))
	return "tasks that computed have begun to wait"
}

func (starting) observe(s *search, o Observation) string {
	if s.gauge.hasDrained(o) {
		s.gauge.endDrain()
		return measuring
	}
	canLeap := isShort(o) && s.limit == firstLimit && o.Tasks >= s.limit && loadOf(o) < ownBottleneck
	if canLeap || s.gauge.isFull(o) {
		return s.firstSample(o)
	}
	if o.Ended.Tasks > 0 || o.Done > s.gauge.done || o.Waiting == 0 || o.Elapsed < look(o) {
		return ""
	}
	limit := min(blindLimit(o), s.ceiling, cmp.Or(o.Start, o.Max))
	switch {
	case limit > s.limit:
		s.set(o, limit)
		return "no task has ended, and cores are idle"
	case s.limit < Guess: // look at the CPU afresh
		return "no task has ended, and the cores are busy"
	}
	return ""
}

func isShort(o Observation) bool { return o.Finite && o.Waiting < shortJob*Guess }

// look is how long to watch the CPU before acting on it.
func look(o Observation) time.Duration {
	look := usualLook
	if o.Finite {
		pools := (o.Running + o.Waiting + Guess - 1) / Guess
		look = time.Duration(min(pools, int(longestLook/lookPerPool))) * lookPerPool
	}
	return max(look, o.Quiet/looksPerWait)
}

// blindLimit is the most tasks to run while none ends: as many as fill the cores, up to the guess.
// Only tasks that compute go past that, on a machine with more cores.
func blindLimit(o Observation) int {
	most := float64(Guess)
	if o.CPU >= waitingShare*float64(o.Running) {
		most = max(most, o.Cores)
	}
	if load := loadOf(o); load > 0 {
		most = min(most, float64(o.Running)/load)
	}
	return int(most + 1 - nearlyOne)
}

// firstSample ends the start, and begins the climb.
func (s *search) firstSample(o Observation) string {
	m := s.gauge.endRound(o)
	s.floor.lower(m)
	s.moveHome(float64(s.limit), m)
	first := climb{step: largestLeap}
	switch {
	case s.limit > firstLimit, o.Start > 0:
		first = climb{step: stepFromGuess, fromGuess: true}
	case isShort(o):
		first.step = math.Log(float64(Guess) / firstLimit)
	}
	if !o.Bound {
		return s.awaitWork(o, first.step)
	}
	if reason := s.lookDown(o, m); reason != "" {
		return reason
	}
	return s.leap(o, first, "climbing")
}
