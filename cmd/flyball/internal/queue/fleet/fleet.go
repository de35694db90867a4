// Package fleet counts the live workers of a queue, by calling the roll, and has them share their start.
//
// Workers keep no list of one another, so one that dies is simply missing from the
// next census. Nothing here bears on whether a job is run.
package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// A census is over when no answer has come for quiet. Shorter misses workers that
	// are distant or busy, and longer keeps status waiting.
	quiet = 500 * time.Millisecond

	// Period is the time between the censuses that workers take themselves. Each costs
	// two messages for every worker, so shorter loads the server in a large fleet.
	Period = 4 * time.Second

	// ownCensus is the body of a call that a worker makes.
	ownCensus = "worker"
)

// A Census is the sum of the live workers.
type Census struct {
	Workers int    `json:"workers"`
	Running int    `json:"running"`
	Limit   int    `json:"limit"`
	Reason  string `json:"reason,omitempty"` // why the highest of their limits last moved
}

// Count takes a census of the workers that answer on subject.
func Count(ctx context.Context, nc *nats.Conn, subject string) (Census, error) {
	return count(ctx, nc, subject, "")
}

func count(ctx context.Context, nc *nats.Conn, subject, body string) (Census, error) {
	answers, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return Census{}, err
	}
	defer func() { _ = answers.Unsubscribe() }() // it fails only on a closed connection
	if err := nc.PublishRequest(subject, answers.Subject, []byte(body)); err != nil {
		return Census{}, err
	}
	var sum Census
	highest := 0
	for ctx.Err() == nil {
		msg, err := answers.NextMsg(quiet)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return sum, nil
		case errors.Is(err, nats.ErrTimeout):
			return sum, nc.Flush() // a silent server is not an empty fleet
		case err != nil:
			return Census{}, err
		}
		var c Census
		if err := json.Unmarshal(msg.Data, &c); err != nil {
			continue // it is no worker's
		}
		sum.Workers += c.Workers
		sum.Running += c.Running
		sum.Limit += c.Limit
		if c.Limit > highest {
			highest, sum.Reason = c.Limit, c.Reason
		}
	}
	return Census{}, ctx.Err()
}

// Join answers each call on subject with self, until ctx ends. The workers also take
// a census every [Period], and the one that took it passes it to counted.
func Join(ctx context.Context, nc *nats.Conn, subject string, self func() Census, counted func(Census)) error {
	heard := make(chan struct{}, 1)
	calls, err := nc.Subscribe(subject, func(call *nats.Msg) {
		if text, err := json.Marshal(self()); err == nil {
			_ = call.Respond(text) // it is counted next time
		}
		if string(call.Data) == ownCensus {
			select {
			case heard <- struct{}{}:
			default:
			}
		}
	})
	if err != nil {
		return err
	}
	takeTurns(ctx, heard, func() {
		if c, err := count(ctx, nc, subject, ownCensus); err == nil {
			counted(c)
		}
	})
	return calls.Unsubscribe()
}

// takeTurns has one worker call the roll every Period, with no election. The last to
// have called is the first to be due again, and whoever hears a call stands back. The
// waits are spread, so that two who call together soon part, and one follows a death.
func takeTurns(ctx context.Context, heard <-chan struct{}, call func()) {
	standBack := func() time.Duration { return Period + Period/4 + rand.N(Period) }
	due := time.NewTimer(standBack())
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-heard:
			due.Reset(standBack())
		case <-due.C:
			due.Reset(Period + rand.N(Period/16))
			call()
			select {
			case <-heard: // its own call
			default:
			}
		}
	}
}
