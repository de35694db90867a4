package governor

const (
	// A peak is remembered for one or two eras, each of tripsPerEra round trips. More is safer
	// with tasks whose use swings, and slower to notice that tasks have become smaller.
	tripsPerEra = 4

	// Numbers of tasks that differ by under one part in sameParts count as the same. More parts
	// take more readings.
	sameParts = 8
)

// A trip is the guard's clock. It lasts until as many tasks have ended as ran at once in the
// last. After a rise its goal gets there by doubling, so that the first to end are learnt from.
type trip struct {
	ended, goal int
	most        int // tasks at once

	proven int // the highest goal that was ever reached
	number int
}

// provesMore reports that a goal has been reached which is higher than those before.
func (t *trip) provesMore() bool { return t.ended >= t.goal && t.goal > t.proven+t.proven/sameParts }

// finish moves on if the goal has been reached, and returns how many tasks that has proven.
func (t *trip) finish(running int) (tasks int, endsEra bool) {
	if t.ended < min(t.goal, tripsPerEra*(running+1)) { // a high goal need not outlast a fall
		return 0, false
	}
	tasks, t.proven = min(t.ended, t.goal), max(t.proven, t.goal)
	isRising := t.ended >= t.goal && t.goal < t.most-t.most/sameParts
	t.goal = max(min(2*t.ended, t.most), 1)
	if isRising {
		return tasks, false
	}
	t.ended, t.most = 0, running
	t.number++
	return tasks, t.number%tripsPerEra == 0
}
