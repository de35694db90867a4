package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/fleet"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
)

// The subjects on which a queue's workers talk. None is stored.
const (
	planSubject   = "fleet.plan"
	reportSubject = "fleet.report"
	censusSubject = "fleet.census"
)

// unread is how many messages may wait for a worker before more are dropped.
const unread = 1024

// A link carries a fleet's messages over NATS, for as long as the connection lasts.
type link struct {
	*store.Queue
	plans <-chan fleet.Plan
}

func (w *worker) link(ctx context.Context) (*link, error) {
	q := w.queue
	_, err := q.Conn.QueueSubscribe(q.Subject(censusSubject), "workers", func(m *nats.Msg) {
		if text, err := json.Marshal(w.member.Plan()); err == nil {
			_ = m.Respond(text) // status asks again
		}
	})
	return &link{q, subscribe[fleet.Plan](ctx, q, planSubject)}, err
}

func (l *link) Broadcast(p fleet.Plan)   { publish(l.Queue, planSubject, p) }
func (l *link) Send(r fleet.Report)      { publish(l.Queue, reportSubject, r) }
func (l *link) Plans() <-chan fleet.Plan { return l.plans }

func (l *link) Reports(ctx context.Context) <-chan fleet.Report {
	return subscribe[fleet.Report](ctx, l.Queue, reportSubject)
}

func publish[T any](q *store.Queue, subject string, v T) {
	if text, err := json.Marshal(v); err == nil {
		_ = q.Conn.Publish(q.Subject(subject), text) // the next makes up for it
	}
}

// subscribe hears nothing if the connection is closed, which ends the worker anyway.
func subscribe[T any](ctx context.Context, q *store.Queue, subject string) <-chan T {
	values := make(chan T, unread)
	sub, err := q.Conn.Subscribe(q.Subject(subject), func(m *nats.Msg) {
		var v T
		if json.Unmarshal(m.Data, &v) == nil {
			select {
			case values <- v:
			default:
			}
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() })
	}
	return values
}

// census asks any worker for the fleet's latest plan, which is zero if there is no worker.
func census(ctx context.Context, q *store.Queue) (p fleet.Plan, err error) {
	for range 5 { // the one that is asked may be stopped, or have only just started
		ask, cancel := context.WithTimeout(ctx, time.Second)
		var m *nats.Msg
		m, err = q.Conn.RequestWithContext(ask, q.Subject(censusSubject), nil)
		cancel()
		if errors.Is(err, nats.ErrNoResponders) {
			return fleet.Plan{}, nil
		}
		if err == nil {
			err = json.Unmarshal(m.Data, &p)
		}
		if err == nil && p.Workers > 0 || !sleep(ctx, 100*time.Millisecond) {
			break
		}
	}
	if q.Conn.IsConnected() && errors.Is(err, context.DeadlineExceeded) {
		err = nil // they are connected, but not alive
	}
	return p, err
}
