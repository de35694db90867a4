package shed

import (
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// maxWaiting bounds a queue, whose members each hold a goroutine and buffers.
	maxWaiting = 10_000

	// A backlog is reviewed after reviewGap or reviewCalls typical calls, whichever
	// is longer, and is overload once it has grown at strikes reviews. Less of any
	// sheds sooner, and takes more bursts for overload.
	reviewGap   = 150 * time.Millisecond
	reviewCalls = 2
	strikes     = 3

	// Under overload a call may wait for briefCalls typical calls, or minBrief. Less
	// leaves the queue empty, and the server idle, between clumps of arrivals.
	briefCalls = 1.2
	minBrief   = 5 * time.Millisecond
)

// A queue tells a burst, whose backlog drains, from overload, whose backlog grows.
// Only overload is shed early.
//
// Behind a backlog the newest call goes first, so that those that are served
// are served promptly.
type queue struct {
	levels   [3]level // lowest priority first
	brief    time.Duration
	reviewed time.Duration
	lost     int // calls that left unserved
}

type level struct {
	fifo.Queue[*call]
	arrived, served int // since the last review
	strikes         int
}

func (q *queue) Len() int { return q.levels[0].Len() + q.levels[1].Len() + q.levels[2].Len() }

// join adds c. A typical time of 0 is unknown.
func (q *queue) join(c *call, now, typical time.Duration) {
	c.node.Value, c.queue, c.came = c, q, now
	c.route.waiting++
	q.brief = max(time.Duration(briefCalls*float64(typical)), minBrief)
	if gap := max(reviewGap, reviewCalls*typical); typical > 0 && now-q.reviewed >= gap {
		q.review(now, gap)
	}
	q.levels[c.level].Push(&c.node)
	q.levels[c.level].arrived++
	q.trim(now)
}

// excuse forgets how the backlog has grown, since the server is not yet serving it.
func (q *queue) excuse(now time.Duration) {
	q.reviewed = now
	for i := range q.levels {
		l := &q.levels[i]
		l.arrived, l.served, l.strikes = 0, 0, 1
	}
}

// trim sheds what has no room, or has waited too long under overload.
func (q *queue) trim(now time.Duration) {
	for i := range q.levels {
		l := &q.levels[i]
		for l.Len() > 0 && (q.Len() > maxWaiting || l.overloaded() && l.waited(now) > q.brief) {
			l.First().Value.reply(gate.Ticket{})
		}
	}
}

func (q *queue) review(now, gap time.Duration) {
	elapsed := now - q.reviewed
	for i := range q.levels {
		l := &q.levels[i]
		switch {
		case l.Len() == 0 && elapsed > 2*gap: // arrivals have paused
			l.strikes = 0
		case l.arrived <= l.served+l.served/16:
			l.strikes = max(l.strikes-1, 0)
		case l.overloaded() || l.waited(now) >= gap/2:
			l.strikes = min(l.strikes+1, strikes+2) // so that one lull does not end it
		}
		l.arrived, l.served = 0, 0
	}
	q.reviewed = now
}

// next returns the waiter to serve, of the highest priority, or nil.
func (q *queue) next(now time.Duration) *call {
	for i := len(q.levels) - 1; i >= 0; i-- {
		switch l := &q.levels[i]; {
		case l.Len() == 0:
		case l.overloaded() || l.waited(now) > q.brief:
			return l.Last().Value
		default:
			return l.First().Value
		}
	}
	return nil
}

// reply gives c its answer, unless it has had one.
func (c *call) reply(t gate.Ticket) {
	if !c.node.Queued() {
		return
	}
	l := &c.queue.levels[c.level]
	l.Remove(&c.node)
	c.route.waiting--
	if t != (gate.Ticket{}) {
		l.served++
	} else {
		c.queue.lost++
	}
	c.answer <- t
}

// withdraw takes c out as if it had never come, and reports whether it was still waiting.
func (c *call) withdraw() bool {
	if !c.node.Queued() {
		return false
	}
	l := &c.queue.levels[c.level]
	l.Remove(&c.node)
	c.route.waiting--
	l.arrived--
	return true
}

func (l *level) overloaded() bool { return l.strikes >= strikes }

// waited is the age of the oldest waiter.
func (l *level) waited(now time.Duration) time.Duration {
	if l.Len() == 0 {
		return 0
	}
	return now - l.First().Value.came
}
