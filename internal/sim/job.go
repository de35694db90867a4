package sim

import (
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// A Station is a step of a route.
type Station interface {
	// arrive takes a job, and sees to it that it fires when it is served.
	arrive(*World, *Job)
	// leave is called as it does.
	leave(*World, *Job)
}

// A Job is a task on its way along the route.
type Job struct {
	client *Client
	task   governor.Task
	result governor.Result
	route  []Station // what is left of it
	bytes  int64
	held   *Cap
}

func (w *World) launch(c *Client, t governor.Task) {
	var j *Job
	if n := len(w.spare) - 1; n >= 0 {
		j, w.spare = w.spare[n], w.spare[:n]
	} else {
		j = new(Job)
	}
	*j = Job{client: c, task: t, route: w.Route}
	if c.Distance > 0 {
		w.After(c.Distance, func() { j.route[0].arrive(w, j) })
		return
	}
	j.route[0].arrive(w, j)
}

func (j *Job) fire(w *World) {
	j.route[0].leave(w, j)
	j.route = j.route[1:]
	if len(j.route) > 0 && j.result.Outcome == governor.Succeeded {
		j.route[0].arrive(w, j)
		return
	}
	if j.held != nil {
		j.held.inside--
	}
	w.Machine.live -= j.bytes
	j.client.end(j)
	w.spare = append(w.spare, j)
}

// refusalTime is how long a refusal takes to come back.
const refusalTime = 100 * time.Microsecond

func (j *Job) refuse(w *World, retryAfter time.Duration) {
	j.result = governor.Result{Outcome: governor.Refused, RetryAfter: retryAfter}
	w.schedule(refusalTime, j)
}

// passive is embedded by stations that have nothing to do as a job leaves.
type passive struct{}

func (passive) leave(*World, *Job) {}
