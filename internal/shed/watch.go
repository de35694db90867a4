package shed

import (
	"math"
	"slices"
	"time"
)

const (
	// A watch keeps at most maxSample calls, and history calls from before a rise. More
	// sees a fainter trend, and takes longer to look.
	maxSample = 256
	history   = 24

	// A backlog is rising if it has grown by sure standard errors, and by one call in
	// slowGrowth. Less of either makes a watch look more often.
	sure       = 2.5
	slowGrowth = 50

	// A turn needs a lead of over minLead late calls. Less takes a chance run for one.
	minLead = 6

	// proof is the logarithm of the odds by which overload must beat chance. Less sees
	// overload sooner, and limits more servers in error.
	proof = 9

	// maxWasted abandoned calls, with few successes among them, show a collapse. Those that
	// ran for over longPoll do not count: more takes long polls that clients end for one.
	maxWasted = 16
	longPoll  = 15 * time.Second
)

// A watch looks for overload among calls that nothing limits.
//
// Calls that are merely slow pile up too, so a rising backlog only makes it look. It then
// asks whether calls are late because they came later. Calls that have yet to end count
// for as long as they have run, so it can tell while few end.
type watch struct {
	sample []*call // since a little before the rise, in order of start
	stride int     // one call in so many joins it

	rise    time.Duration // when the backlog was last level
	base    int           // calls running then
	arrived int           // since then
	looked  int           // arrived, at the last look

	seen, span float64 // calls and seconds before the rise, the older ones counting less

	wasted int
	turn   *call // at which calls turned late, if they have
}

// started notes a call that makes so many running, and reports whether there is overload.
func (w *watch) started(c *call, running int) bool {
	w.note(c, running)
	grown := running - w.base
	if w.arrived <= w.looked+w.looked/16 || float64(grown) <= sure*math.Sqrt(float64(2*w.arrived-grown)) {
		return false
	}
	w.looked = w.arrived
	return w.look(c)
}

func (w *watch) note(c *call, running int) {
	w.arrived++
	if w.sample == nil || running-w.base <= w.arrived/slowGrowth {
		w.level(c.started, running)
	}
	if w.arrived%w.stride == 0 {
		w.keep(c)
	}
}

// reset forgets any evidence.
func (w *watch) reset(now time.Duration, running int) {
	w.wasted, w.turn = 0, nil
	w.level(now, running)
}

// level makes now the start of any rise that follows.
func (w *watch) level(now time.Duration, running int) {
	if w.sample != nil {
		elapsed := (now - w.rise).Seconds()
		fade := math.Exp(-elapsed / usualMemory.Seconds())
		w.seen, w.span = fade*w.seen+float64(w.arrived), fade*w.span+elapsed
	}
	w.sample = slices.Delete(w.sample, 0, max(len(w.sample)-history, 0))
	w.rise, w.base, w.arrived, w.looked, w.stride = now, running, 0, 0, 1
}

func (w *watch) keep(c *call) {
	if len(w.sample) == maxSample {
		for i := range maxSample / 2 {
			w.sample[i] = w.sample[2*i]
		}
		w.sample = slices.Delete(w.sample, maxSample/2, maxSample)
		w.stride *= 2
	}
	w.sample = append(w.sample, c)
}

// ended reports whether the server has collapsed: its clients give up before it answers,
// so its backlog grows no more.
func (w *watch) ended(c *call, running int) bool {
	switch {
	case c.abandoned && c.took > c.route.usual && c.took < longPoll:
		w.wasted++
	case !c.failed:
		w.wasted = max(w.wasted-3, 0)
	}
	return w.wasted >= maxWasted && running >= maxWasted
}

func (w *watch) look(newest *call) bool {
	now := newest.started
	if !w.stillRising(newest) {
		return false
	}
	judged := slices.DeleteFunc(slices.Clone(w.sample), func(c *call) bool { return !c.judged(now) })
	turn := turningPoint(judged, now)
	if turn == len(judged) {
		return false
	}
	w.turn = judged[turn]
	if w.surging(now) {
		return oddsOfTurn(judged, turn, now) > proof || oddsOfTrend(judged, now) > proof
	}
	// With no more load, a turn is just what a slower mix of calls looks like.
	late := slices.DeleteFunc(judged[turn:], func(c *call) bool { return !c.late(now) })
	return oddsOfTrend(late, now) > proof
}

// stillRising is false after a burst, and for a fixed number of clients.
func (w *watch) stillRising(newest *call) bool {
	half := w.rise + (newest.started-w.rise)/2
	i := slices.IndexFunc(w.sample, func(c *call) bool { return c.started > half })
	return i > 0 && w.met(newest)-w.met(w.sample[i-1]) > (w.met(newest)-w.base)/4
}

func (w *watch) met(c *call) int {
	if w == &c.route.watch {
		return c.met
	}
	return c.metAll
}

// surging reports whether calls are coming faster than they used to.
func (w *watch) surging(now time.Duration) bool {
	idle := history / (history + w.seen) // a server that has seen little was idle a second ago
	expected := w.seen / (w.span + idle) * (now - w.rise).Seconds()
	return float64(w.arrived) > 1.5*expected+5*math.Sqrt(expected)
}

// turningPoint returns the index from which over three quarters of the calls are late,
// or len(calls). Where more than that are on time, a limit would lose more than it saved.
func turningPoint(calls []*call, now time.Duration) int {
	turn, lead, best := len(calls), 0, max(minLead, len(calls)/16)
	for i, c := range slices.Backward(calls) {
		if lead++; !c.late(now) {
			lead -= 4
		}
		if lead > best {
			turn, best = i, lead
		}
	}
	return turn
}

// oddsOfTurn is the logarithm of the odds that calls were more often late from turn on.
func oddsOfTurn(calls []*call, turn int, now time.Duration) float64 {
	fit := func(calls []*call) float64 {
		var late, onTime float64
		for _, c := range calls {
			if c.late(now) {
				late++
			} else {
				onTime++
			}
		}
		n := late + onTime
		return late*math.Log(max(late, 1)/max(n, 1)) + onTime*math.Log(max(onTime, 1)/max(n, 1))
	}
	const hindsight = 2 // the turn was picked to fit
	return fit(calls[:turn]) + fit(calls[turn:]) - fit(calls) - hindsight
}

// oddsOfTrend is the logarithm of the odds that calls are getting later. If they are not,
// one that has ended is as likely to have started after any slower one as before it.
func oddsOfTrend(calls []*call, now time.Duration) float64 {
	const (
		slower = 1.2 // times
		most   = 2   // for one call, so that a few from before a step prove nothing
	)
	slowdowns := make([]float64, len(calls))
	for i, c := range calls {
		slowdowns[i] = c.slowdown(now)
	}
	var steep, gentle float64
	for i, c := range calls {
		if !c.over || float64(now-c.started) < slower*float64(c.took) {
			continue
		}
		bar := slower * slowdowns[i]
		before := countAbove(slowdowns[:i], bar)
		n := before + 1 + countAbove(slowdowns[i+1:], bar)
		// Under a trend, it is in the first share s of them with chance s^skew.
		odds := func(skew float64) float64 {
			return min(math.Log(n*(math.Pow((before+1)/n, skew)-math.Pow(before/n, skew))), most)
		}
		steep += odds(0.3)
		gentle += odds(0.6)
	}
	return max(steep, gentle)
}

func countAbove(xs []float64, bar float64) (n float64) {
	for _, x := range xs {
		if x > bar {
			n++
		}
	}
	return n
}
