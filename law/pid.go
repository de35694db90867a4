package law

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// PID returns the controller of "Optimization for Number of goroutines Using
// Feedback Control" (GopherCon 2019). Every period it moves the limit to bring
// CPU use to a set-point, and moves the set-point to find the ceiling of that
// use. One gain serves for all three terms. Zeros select a gain of 0.1 and a
// period of 100 ms; negative values panic.
//
// It steers by CPU alone, so it floods a slow server and ignores refusals.
// Unlike the original it clamps its integral and measures this process, not
// the machine. Where CPU use can't be read it stays at 1.
func PID(gain float64, period time.Duration) Law {
	if !(gain >= 0) || period < 0 {
		panic("law: PID needs a gain and a period that are not negative")
	}
	return &pid{gain: cmp.Or(gain, 0.1), period: cmp.Or(period, 100*time.Millisecond), setPoint: 100}
}

// maxIntegral bounds wind-up, in percent × periods. A larger bound ramps
// faster on idle CPUs and overshoots further.
const maxIntegral = 500

type pid struct {
	gain   float64
	period time.Duration

	setPoint, integral float64
	lastUse, lastError float64
}

func (p *pid) Decide(o Observation) (Decision, bool) {
	if o.Limit == 0 {
		return Decision{Limit: 1, Reason: "starting"}, true
	}
	if o.Elapsed < p.period || o.Cores == 0 {
		return Decision{}, false
	}
	use := math.Round(min(100*o.CPU/o.Cores, 100))

	switch change := math.Abs(use - p.lastUse); {
	case p.lastUse == 0: // no earlier use to compare with
	case change > 0.3*p.lastUse:
		p.setPoint, p.integral = use+2, 0
	case change == 0:
		p.setPoint, p.integral = use-2, 0
	}

	err := p.setPoint - use
	p.integral = clamp(p.integral+err, -maxIntegral, maxIntegral)
	out := p.gain * (err + p.integral + err - p.lastError)
	p.lastUse, p.lastError = use, err
	return Decision{
		Limit:    o.Limit + int(math.Copysign(math.Ceil(math.Abs(out)), out)),
		SetPoint: p.setPoint,
		Reason:   fmt.Sprintf("CPU use is %.0f%% against a set-point of %.0f%%", use, p.setPoint),
	}, true
}
