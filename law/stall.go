package law

import (
	"fmt"
	"math"
	"time"
)

const (
	// firstStall is how long nothing may end before the limit grows without
	// evidence. Shorter helps long tasks, and swamps small, slow servers.
	firstStall = 100 * time.Millisecond

	// blindLimit is how far the limit doubles without evidence. A slow server
	// gets this many calls, and then twice as many, before it can object.
	blindLimit = 16
)

// stall is the state of the escape from tasks that are long or blocked.
type stall struct {
	after time.Duration // the quiet at which the limit last grew
	blind bool          // home was reached without evidence, and no trial has tested it
}

// escape raises the limit when no task ends, since then nothing can be measured.
func (k *knee) escape(o Observation) (Decision, bool) {
	if o.Quiet < k.stall.after {
		k.stall.after = 0
	}
	if o.Quiet < minBeat || o.Waiting == 0 || o.Limit >= o.Max {
		return wait()
	}
	var limit int
	var reason string
	computing := o.Elapsed >= minBeat && math.Abs(o.CPU/float64(o.Running)-1) < 0.3
	switch cores := int(math.Ceil(o.Cores)); {
	case computing && o.Limit < cores && o.Quiet > 4*o.Typical:
		limit, reason = min(4*o.Limit, cores), "tasks are computing while cores are idle"
	case o.Quiet < max(firstStall, 16*o.Typical, 2*k.stall.after),
		o.Running > o.Limit && o.Quiet < 64*o.Typical: // a server that we swamped is slow to drain
		return wait()
	default:
		// Past the blind limit, one more task tells stuck tasks from a stuck server.
		limit = o.Running + 1
		if o.Cores == 0 || o.CPU < 0.9*o.Cores {
			limit = max(limit, min(2*o.Limit, blindLimit))
		} else if o.Quiet < 10*firstStall {
			return wait()
		}
		k.stall.after = o.Quiet
		reason = fmt.Sprintf("no task has ended for %v", o.Quiet.Round(time.Millisecond))
	}
	if k.at.tasks == 0 {
		k.home, k.up.step = min(limit, o.Max), maxStep
		if k.stall.after > 0 && limit > blindLimit/2 {
			k.up.step, k.stall.blind = math.Ln2, true
		}
		return k.stay(reason)
	}
	k.down.wait *= 2
	k.home, k.down.due = min(limit, o.Max), k.clock+k.down.wait
	return k.stay(reason)
}
