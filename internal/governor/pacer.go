package governor

import "time"

const (
	// catchUp is how far a pacer that was woken late may make up for it. Timers
	// are a millisecond coarse; more allows bursts that a quota may refuse.
	catchUp = 2 * time.Millisecond

	// maxDroughtGap bounds the gap between attempts while all are refused. A
	// longer one spares a dead server, and is later to see it return.
	maxDroughtGap = 250 * time.Millisecond
)

// pacer spaces the starts of tasks.
type pacer struct {
	next    time.Duration // the earliest next start
	paused  time.Duration // the part of that which refusals imposed
	drought bool          // the latest attempts were all refused
	since   time.Duration
	probe   time.Duration // the gap between attempts while that lasts
	lasted  time.Duration // from the first to the last refusal of the one before
	latest  time.Duration // refusal
}

func gap(pace float64) time.Duration {
	if pace == 0 {
		return 0
	}
	return time.Duration(min(1/pace, 3600) * float64(time.Second))
}

func (p *pacer) started(now time.Duration, pace float64, strict bool) {
	if pace > 0 {
		due := now
		if !strict || gap(pace) < 2*catchUp {
			due -= catchUp
		}
		p.next = max(p.next, due) + gap(pace)
	}
	if p.probe > 0 { // or many would be sent before the first was refused
		p.next = max(p.next, now+p.probe)
	}
}

func (p *pacer) served() { p.drought, p.probe = false, 0 }

// refused holds starts back for as long as the server asked. When a lower limit
// can't help, it also leaves a gap that grows as the refusals go on, since even
// one task at a time can hammer a server that refuses at once.
func (p *pacer) refused(now, retryAfter time.Duration, pace float64, alone bool) {
	if !p.drought {
		p.drought, p.lasted, p.since = true, p.latest-p.since, now
	}
	p.latest = now
	if alone || pace > 0 {
		length := now - p.since
		if pace == 0 { // a slow quota that is yet to be paced makes one drought after another
			length = max(length, p.lasted)
		}
		p.probe = min(length/3, maxDroughtGap)
		retryAfter = max(retryAfter, gap(pace)/4, p.probe, time.Millisecond)
	}
	p.paused = max(p.paused, now+retryAfter)
	p.next = max(p.next-gap(pace), p.paused) // a refusal used none of the quota
}
