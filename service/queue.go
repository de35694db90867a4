package service

import (
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

const (
	// maxWaiting bounds the queue, whose members each hold a goroutine and buffers.
	maxWaiting = 10_000

	// A backlog is reviewed after reviewGap or reviewCalls typical calls, whichever
	// is longer, and is overload once it has grown at strikes reviews. Less of any
	// sheds sooner, and takes more bursts and cold starts for overload.
	reviewGap   = 200 * time.Millisecond
	reviewCalls = 3
	strikes     = 4

	// Nothing is overload until seasoned calls have ended: the law may be far from
	// the knee. Fewer sheds more cold starts; more keeps the doomed waiting.
	seasoned = 300

	// minBrief is the least that a request may wait under overload. Less leaves
	// the queue empty, and the server idle, between clumps of arrivals.
	minBrief = 5 * time.Millisecond
)

// A queue tells a burst, whose backlog drains, from overload, whose backlog grows
// though the server is getting no faster. Only overload is shed early.
//
// Behind a backlog the newest request goes first, so that those that are served
// are served promptly.
type queue struct {
	levels [3]level      // lowest priority first
	brief  time.Duration // about one call

	reviewed time.Time
	ended    int64   // calls, by then
	rate     float64 // at which they had been ending
}

type level struct {
	fifo.Queue[*waiter]
	arrived, served int // since the last review
	strikes         int
}

type waiter struct {
	node   fifo.Node[*waiter]
	level  int
	since  time.Time
	answer chan gate.Ticket // the zero Ticket sheds it
}

func (q *queue) Len() int { return q.levels[0].Len() + q.levels[1].Len() + q.levels[2].Len() }

func (q *queue) join(w *waiter, typical time.Duration, ended int64) {
	w.node.Value, w.since = w, time.Now()
	q.brief = max(typical, minBrief)
	if q.reviewed.IsZero() {
		q.reviewed = w.since
	}
	if gap := max(reviewGap, reviewCalls*typical); ended > q.ended && w.since.Sub(q.reviewed) >= gap {
		q.review(w.since, gap, ended)
	}
	q.levels[w.level].Push(&w.node)
	q.levels[w.level].arrived++
	for i := range q.levels {
		l := &q.levels[i]
		for l.Len() > 0 && (q.Len() > maxWaiting || l.overloaded() && l.waited(w.since) > q.brief) {
			q.answer(l.First().Value, gate.Ticket{})
		}
	}
}

func (q *queue) review(now time.Time, gap time.Duration, ended int64) {
	elapsed := now.Sub(q.reviewed)
	rate := float64(ended-q.ended) / elapsed.Seconds()
	climbing := ended < seasoned || rate > 1.1*q.rate
	for i := range q.levels {
		l := &q.levels[i]
		switch {
		case elapsed > 2*gap: // arrivals have paused
			l.strikes = 0
		case l.arrived <= l.served+l.served/16:
			l.strikes = max(l.strikes-1, 0)
		case l.overloaded() || !climbing && l.waited(now) >= elapsed:
			l.strikes = min(l.strikes+1, strikes+2) // so that one lull does not end it
		}
		l.arrived, l.served = 0, 0
	}
	q.reviewed, q.ended, q.rate = now, ended, rate
}

// Grant serves the highest priority that is waiting.
func (q *queue) Grant(t gate.Ticket) {
	l := &q.levels[2]
	for i := 1; l.Len() == 0; i-- {
		l = &q.levels[i]
	}
	next := l.First()
	if l.Len() > 1 && (l.overloaded() || l.waited(time.Now()) > q.brief) {
		next = l.Last()
	}
	l.served++
	q.answer(next.Value, t)
}

// answer does nothing if w has had its answer.
func (q *queue) answer(w *waiter, t gate.Ticket) {
	if w.node.Queued() {
		q.levels[w.level].Remove(&w.node)
		w.answer <- t
	}
}

func (l *level) overloaded() bool { return l.strikes >= strikes }

// waited is the age of the oldest waiter.
func (l *level) waited(now time.Time) time.Duration {
	if l.Len() == 0 {
		return 0
	}
	return now.Sub(l.First().Value.since)
}
