package service

import "slices"

const (
	// A server that is not known to run short gets the benefit of the doubt for one refusal in
	// successesPerDoubt calls. Fewer puts up with more broken URLs, and misses a limit that is
	// only just passed.
	successesPerDoubt = 20

	// It starts with firstDoubts, and can save up mostDoubts besides a share of the calls in flight.
	// More of either is slower to believe real overload.
	firstDoubts = 2
	mostDoubts  = 5

	// A call that is refused ownRefusals times, with others served in between, is itself the cause.
	ownRefusals = 3

	// When laneRefusals in a row share a route or a credential, only that is short. Fewer
	// takes chance for that more often, and more slows the server's other calls for longer.
	laneRefusals = 3

	// historyLength is the latest answers that are kept as evidence.
	historyLength = 32
)

// A witness keeps a server's latest answers, to say what a refusal should be put down to:
// the call itself, its route, its credential or the server.
type witness struct {
	history  [historyLength]answer
	answers  int
	served   int
	refusals [laneRefusals]scope // the latest that were believed

	doubted float64 // the doubts that have been used, less those earned
	isShort bool    // they ran out, so refusals are believed
}

type answer struct {
	scope   scope
	refused bool
}

func (w *witness) note(a answer) {
	w.history[w.answers%historyLength] = a
	w.answers++
}

// newest returns the answer that came i before the latest.
func (w *witness) newest(i int) answer { return w.history[(w.answers-1-i)%historyLength] }

func (w *witness) recent() []answer { return w.history[:min(w.answers, historyLength)] }

func (w *witness) noteServed(inFlight int) {
	w.served++
	most := mostDoubts + float64(inFlight)/successesPerDoubt
	w.doubted = max(w.doubted-1.0/successesPerDoubt, min(w.doubted, firstDoubts-most))
}

// doubts reports whether c's refusal may be of c alone, as when a URL is broken. Such a
// refusal must not slow the other calls, since that would cure nothing.
func (w *witness) doubts(c *call) bool {
	if w.served > c.served {
		c.passedOver++
	}
	c.served = w.served
	switch {
	case c.isDoubted:
	case c.refusals >= ownRefusals && c.passedOver >= ownRefusals-1:
		c.isDoubted, w.isShort, w.doubted = true, false, 0
	case !w.isShort && c.refusals == 1 && w.doubted+1 <= firstDoubts:
		c.isDoubted = true
		w.doubted++
	case c.refusals == 1:
		w.isShort = true
	}
	return c.isDoubted
}

// hasServed reports whether a call in s has lately succeeded.
func (w *witness) hasServed(s scope) bool {
	return slices.ContainsFunc(w.recent(), func(a answer) bool { return !a.refused && s.holds(a.scope) })
}

// believe notes a refusal for load. It returns the route or credential that the latest ones
// are confined to while other calls are served, if there is one.
func (w *witness) believe(s scope) (confined scope, ok bool) {
	w.note(answer{s, true})
	copy(w.refusals[1:], w.refusals[:])
	w.refusals[0] = s
	for _, earlier := range w.refusals {
		s = s.join(earlier)
	}
	return s, slices.ContainsFunc(w.recent(), func(a answer) bool { return !a.refused && !s.holds(a.scope) })
}

// reach returns the calls that a refusal in s speaks for. It widens s to take in earlier
// refusals, unless that takes in a call that has been served since.
func (w *witness) reach(s scope) scope {
	for i := range w.recent() {
		wider := s.join(w.newest(i).scope)
		if !w.newest(i).refused || wider == s {
			continue
		}
		for later := range i {
			if a := w.newest(later); !a.refused && wider.holds(a.scope) {
				return s
			}
		}
		s = wider
	}
	return s
}
