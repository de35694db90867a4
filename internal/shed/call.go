package shed

import (
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/fifo"
	"github.com/flyball-go/flyball/internal/gate"
)

// A call is one request, from its arrival to its end. All but answer and released are
// under the gate's lock.
type call struct {
	route *route

	node   fifo.Node[*call]
	queue  *queue
	level  int
	came   time.Duration
	answer chan gate.Ticket // the zero Ticket sheds it

	started     time.Duration
	search      *search // whose limit it started under, if any
	met, metAll int     // calls running then: on its route, and on all the free ones

	released  atomic.Bool
	over      bool
	took      time.Duration
	failed    bool
	abandoned bool // by its client
}

// age is how long c has run.
func (c *call) age(now time.Duration) time.Duration {
	if c.over {
		return c.took
	}
	return now - c.started
}

func (c *call) slowdown(now time.Duration) float64 {
	return float64(c.age(now)) / float64(c.route.usual)
}

func (c *call) late(now time.Duration) bool { return c.age(now) > c.route.due() }

// judged reports whether c has had the time to be late. A quick failure says nothing.
func (c *call) judged(now time.Duration) bool {
	return c.route.usual > 0 && now-c.started > c.route.due() && (!c.failed || c.late(now))
}
