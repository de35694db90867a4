package law

import "math"

// Where this process's own cores are the bottleneck, latency hides the queue: the scheduler lets most
// tasks through at once, and keeps a few waiting for long. So the knee is computed from the CPU's use.
const (
	// A rise goes no further than coreSlack times the limit that should fill the cores. Less leaves
	// them idle when tasks come in bursts; more holds more memory.
	coreSlack = 1.25

	// A cut goes no further than burstSlack times the tasks that the rate needs. Less tries more cuts that lose.
	burstSlack = 1.5

	// The tasks that it would shed are kept only if they show an elasticity of sparePrice. Less takes many
	// trials to shed them, since a busy CPU is noisy; more gives up a little speed.
	sparePrice = 0.25

	// Tasks that fill the cores, or compute for computingShare of their time, are tried with fewer once
	// they outnumber the busy cores by spareTasks. Less of either spends more time under the knee.
	computingShare = 0.25
	spareTasks     = 1.5

	// Tasks that computed are taken for new work once they use under idleShare of their cores. More
	// is sooner to see that, and starts afresh when another program takes the cores for a moment.
	idleShare = 0.2
)

// computes reports that the CPU's use accounts for the time of a usual task in m.
func (m sample) computes(o Observation) bool {
	return m.tasks >= scantTasks && math.Exp(m.latency)*m.rate < burstSlack*m.load*o.Cores
}

// hasStoppedComputing reports that tasks are running and leave their cores idle.
func (s *search) hasStoppedComputing(o Observation) bool {
	isMeasured := o.Elapsed >= busyTrip || s.gauge.isFull(o)
	return isMeasured && o.Bound && o.CPU < idleShare*min(float64(o.Running), o.Cores)
}

// mostUseful is the highest limit worth trying.
func (s *search) mostUseful() int {
	if s.usual.isScant() && !s.usual.isBusy() { // most of the CPU's use was the cost of starting
		return s.ceiling
	}
	slack := 1 / s.usual.load
	if s.usual.isSettled() { // new tasks also use the CPU to connect, and to grow the heap
		slack = min(slack, coreSlack)
	}
	return int(math.Min(float64(s.ceiling), slack*s.home/s.usual.load))
}

// ownDelay is the slowdown of a leap from m that this process may have caused by itself. New tasks
// start one after another, and the scheduler can delay quick ones by more than they take.
func ownDelay(o Observation, m sample) float64 {
	return busyQueue*min(o.CPU, 1) + max(math.Log(shortestTrip.Seconds())-m.latency, 0)
}

// outnumbersCores reports that home has more tasks than cores to run them, and that they need those.
func (s *search) outnumbersCores(o Observation) bool {
	busy := s.usual.load * o.Cores
	needsCores := s.usual.load >= fullLoad || busy >= computingShare*s.home
	return needsCores && s.home > busy+spareTasks
}

// surplus is the step by which home may be more than busy cores need. It is 0 if that would be lost
// in the noise.
func (s *search) surplus(o Observation) float64 {
	m := s.usual
	needed := m.load * o.Cores
	if !m.isBusy() || s.home < needed+spareTasks {
		return 0
	}
	if s.floor.unhurried > 0 { // by Little's law
		needed = max(needed, burstSlack*m.rate/s.floor.unhurried)
	}
	if step := math.Log(s.home / needed); step >= trialStep(m) {
		return step
	}
	return 0
}
