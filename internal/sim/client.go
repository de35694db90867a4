package sim

import (
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

// Endless is a backlog that no scenario works through.
const Endless = 1 << 50

// A Client is a program that runs tasks under one governor.
type Client struct {
	*governor.Governor
	Stats     Stats           // of the latest Run
	Distance  time.Duration   // that each of its tasks travels before the route
	Latencies []time.Duration // of the latest Run, if it is not nil
	LastEnd   time.Duration   // when a task last ended

	world     *World
	backlog   int
	accounted time.Duration
	wakeAt    time.Duration // of the pending tick; 0 if none
}

// Join adds a client with a backlog of tasks. Refused tasks go back into it.
func (w *World) Join(l law.Law, backlog int) *Client {
	c := &Client{world: w, accounted: w.now}
	c.Governor = governor.New(w.now, governor.Config{
		Law: l, Min: 1, Max: governor.DefaultMax, Sensors: sensors{w},
		Epoch: w.epoch + scale(w.Skew, w.Rand.Float64()), MaxSlowdown: w.MaxSlowdown, Finite: backlog > 0,
	})
	w.Clients = append(w.Clients, c)
	c.Add(backlog)
	return c
}

// Add gives the client more tasks.
func (c *Client) Add(tasks int) {
	c.account()
	c.backlog += tasks
	c.dispatch()
}

func (c *Client) dispatch() {
	w := c.world
	for c.backlog > 0 && c.Admits(w.now) {
		c.backlog--
		w.launch(c, c.Start(w.now))
	}
	c.Stats.MaxInFlight = max(c.Stats.MaxInFlight, c.Running())
	c.Hold(w.now, c.backlog)
	if c.backlog == 0 {
		c.wakeAt = 0
	} else if wake := c.Wake(w.now); c.wakeAt == 0 || wake < c.wakeAt {
		c.wakeAt = wake
		w.schedule(wake-w.now, c)
	}
}

func (c *Client) fire(w *World) {
	if w.now == c.wakeAt {
		c.wakeAt = 0
		c.account()
		c.Tick(w.now)
		c.dispatch()
	}
}

func (c *Client) end(j *Job) {
	c.account()
	c.End(c.world.now, j.task, j.result)
	c.Stats.Attempts++
	c.LastEnd = c.world.now
	if c.Latencies != nil {
		c.Latencies = append(c.Latencies, j.task.Age(c.world.now))
	}
	switch j.result.Outcome {
	case governor.Succeeded:
		c.Stats.Succeeded++
	case governor.Refused:
		c.Stats.Refused++
		c.backlog++
	default:
	}
	c.dispatch()
}

func (c *Client) account() {
	passed := float64(c.world.now - c.accounted)
	c.accounted = c.world.now
	c.Stats.inFlight += passed * float64(c.Running())
	c.Stats.limit += passed * float64(c.Limit())
	c.Stats.MaxLimit = max(c.Stats.MaxLimit, c.Limit())
}

// Stats is what happened over a stretch of time.
type Stats struct {
	Took                         time.Duration
	Attempts, Succeeded, Refused int
	MaxInFlight, MaxLimit        int
	inFlight, limit              float64 // integrals over time
}

func (s *Stats) add(o Stats) {
	s.Attempts += o.Attempts
	s.Succeeded += o.Succeeded
	s.Refused += o.Refused
	s.MaxInFlight += o.MaxInFlight
	s.MaxLimit += o.MaxLimit
	s.inFlight += o.inFlight
	s.limit += o.limit
}

// Rate is successes a second.
func (s Stats) Rate() float64 { return float64(s.Succeeded) / s.Took.Seconds() }

// Goodput is the rate times the share of attempts that succeeded.
func (s Stats) Goodput() float64 {
	return s.Rate() * float64(s.Succeeded) / float64(max(s.Attempts, 1))
}

// RefusedShare is the share of attempts that were refused.
func (s Stats) RefusedShare() float64 { return float64(s.Refused) / float64(max(s.Attempts, 1)) }

// InFlight is the mean number of tasks in flight.
func (s Stats) InFlight() float64 { return s.inFlight / float64(s.Took) }

// Limit is the mean limit.
func (s Stats) Limit() float64 { return s.limit / float64(s.Took) }
