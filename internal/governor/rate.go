package governor

import "time"

// A Rate is a quota that the user knows: at most N starts in any stretch of Per.
type Rate struct {
	N   float64
	Per time.Duration
}

// A start may be made up for if it is late by up to catchUp, and by at most one part in
// lateParts of the quota's time. The gaps are stretched to pay for that, so fewer parts
// leave more of the quota unused.
const lateParts = 50

// longestGap keeps a tiny rate from overflowing the clock.
const longestGap = 10 * 365 * 24 * time.Hour

// A metronome spaces starts evenly within a Rate.
type metronome struct {
	gap, slack time.Duration
	next       time.Duration // the earliest next start
}

func newMetronome(r Rate) metronome {
	if r.N == 0 {
		return metronome{next: never}
	}
	slack := min(catchUp, r.Per/lateParts)
	gap := min((float64(r.Per)+float64(slack))/r.N, float64(longestGap))
	return metronome{gap: time.Duration(gap) + 1, slack: slack, next: never}
}

func (m *metronome) started(now time.Duration) {
	switch {
	case m.gap == 0:
	case now-m.next <= m.slack:
		m.next += m.gap
	default:
		m.next = now + m.gap
	}
}

// nextStart is the earliest time that the rate, the law's pace and the server's refusals allow.
func (g *Governor) nextStart() time.Duration { return max(g.pacer.next, g.metronome.next) }

// noteHeld notes that tasks wait for the law's setting, rather than for the user's rate.
func (g *Governor) noteHeld(now time.Duration) {
	if g.waiting > 0 && (g.metronome.next <= max(now, g.pacer.next) || !g.hasRoom()) {
		g.held = now
	}
}
