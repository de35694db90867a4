package law

import (
	"fmt"
	"math"
)

const (
	// roughNoise is the error that a rough sample adds to a comparison. Less trusts the
	// first tasks to end, which flatter a limit or wrong it by how their times are spread.
	roughNoise = 0.1

	// Latency is weighed with the rate if its error is under steadier times the rate's. More counts
	// the same evidence twice where tasks are even.
	steadier = 0.8

	// straight is the elasticity above which the knee lies further on. Lower overshoots
	// more; higher lets noise end a climb.
	straight = 0.8

	// Before any measurement, a rise is expected to be straight, and to gain less as the queue nears
	// hopelessQueue times the one that may be kept, or as the last idleCores of the CPU fill up. That
	// counts for as much as the measurement is in doubt, with an error of expectedNoise. Expecting
	// more, or more surely, lets the limit drift up where there is much noise.
	hopelessQueue = 1.5
	idleCores     = 0.15
	expectedNoise = 0.6

	// sure is the standard errors by which an elasticity must beat the price, or miss it, for a
	// trial to count in full. Fewer lets noise move the limit further.
	sure = 1.5

	// A queue explains a shortfall in the rate if tasks have slowed by that share of it. More waits
	// longer on a server that is swamped.
	explained = 0.4

	// failureMargin is the standard errors by which failures must grow to be put down to
	// a rise. Fewer lets a steady share of them move the limit.
	failureMargin = 3
)

// A comparison is of the samples of two limits.
type comparison struct {
	low, high  sample
	step       float64 // between them
	elasticity float64 // the share of the step that became throughput
	noise      float64 // its standard error
}

func compare(low, high sample, step float64) comparison {
	gain, noise := math.Log(high.rate/low.rate), rateNoiseBetween(low, high)
	slower, slowerNoise := high.slowerThan(low)
	switch {
	case low.rough, high.rough:
		noise = math.Hypot(noise, roughNoise)
	case high.isBusy() && low.load > 0:
		// CPU use is steadier than the rate, but can be waste.
		gain, noise = combine(gain, noise, max(0, math.Log(high.load/low.load)), busyNoise)
	case slowerNoise < steadier*noise:
		// By Little's law latency shows the gain too, and more steadily where tasks are uneven.
		gain, _ = combine(gain, noise, step-slower, slowerNoise)
		noise = slowerNoise
	}
	gain -= newFailures(low, high) // quick failures leave the rate flat, but use up the items
	return comparison{low: low, high: high, step: step, elasticity: gain / step, noise: noise / step}
}

func (c comparison) String() string {
	return fmt.Sprintf("%.0f in flight gave %.2f× the rate of %.0f", c.high.inFlight, c.high.rate/c.low.rate, c.low.inFlight)
}

func (c comparison) isStraight() bool { return c.elasticity > straight }

// isUnexplained reports that the tasks which have ended are too little slower to account for the rate.
// The rest are held up by something else, such as opening connections.
func (c comparison) isUnexplained() bool {
	slower, _ := c.high.slowerThan(c.low)
	return slower < explained*(1-c.elasticity)*c.step
}

// isLevel reports that most of the step surely became queue.
func (c comparison) isLevel() bool { return c.elasticity+soleMargin*c.noise < soleElasticity }

// worth is how sure it is that the higher limit pays a price: from -1, when it surely does
// not, to 1.
func (c comparison) worth(f *floor, price float64) float64 {
	byQueue := 1 - f.queue(c.high)/(hopelessQueue*keptQueue(c.high.inFlight, c.high.spread))
	byLoad := (1 - c.low.load) / idleCores
	expected := clamp(min(byQueue, byLoad), 0, 1)
	elasticity, noise := combine(min(c.elasticity, 1+c.noise), c.noise, expected, expectedNoise)
	return clamp((elasticity-price)/(sure*noise), -1, 1)
}

func rateNoiseBetween(a, b sample) float64 {
	variance := max(a.variance, b.variance)
	if failed := min(a.failed, b.failed); failed < 1 {
		variance += failed / (1 - failed)
	}
	noise := func(m sample) float64 {
		if m.rough { // its rate is from all that ended
			m.tasks = max(m.tasks, m.inFlight)
		}
		return m.standardError(variance)
	}
	return math.Hypot(noise(a), noise(b))
}

// newFailures is the share of items that fail in after and did not before, beyond chance.
func newFailures(before, after sample) float64 {
	share := (before.failed*before.tasks + after.failed*after.tasks) / (before.tasks + after.tasks)
	chance := math.Sqrt(share * (1 - share) * (1/before.tasks + 1/after.tasks))
	return max(0, after.failed-before.failed-failureMargin*chance)
}

// combine weighs two estimates by their errors.
func combine(a, aNoise, b, bNoise float64) (mean, noise float64) {
	doubt := square(aNoise) / (square(aNoise) + square(bNoise))
	return a + doubt*(b-a), aNoise * math.Sqrt(1-doubt)
}
