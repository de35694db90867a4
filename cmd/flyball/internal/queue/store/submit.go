package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// MaxBatch is the most jobs for one [Queue.Append]. Servers allow 1,000 by default.
const MaxBatch = 500

// atomic reports whether the server can store a batch whole, and know it again.
func (q *Queue) atomic() bool {
	v := make([]int, 3)
	_, _ = fmt.Sscanf(q.Conn.ConnectedServerVersion(), "%d.%d.%d", &v[0], &v[1], &v[2]) // unknown is old
	return slices.Compare(v, []int{2, 12, 1}) >= 0
}

// Append stores encoded jobs in order, each once however often an ack is lost. It
// returns how many are known to be stored, and how many more may be.
//
// Plain publishes can't be pipelined, as one that an election drops would be sent
// again after its followers. So they go as an atomic batch, or one at a time.
func (q *Queue) Append(ctx context.Context, jobs [][]byte) (stored, unsure int, err error) {
	size := 1
	if q.jobs.CachedInfo().Config.AllowAtomicPublish {
		size = MaxBatch
	}
	for stored < len(jobs) {
		batch := jobs[stored:min(stored+size, len(jobs))]
		id, attempts := rand.Text(), 0
		err := q.persist(ctx, outage, func(ctx context.Context) error {
			attempts++
			return q.send(ctx, id, batch)
		})
		_, refused := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil:
			stored += len(batch)
		case hasCode(err, codeBatchTooLarge) && len(batch) > 1:
			size = len(batch) / 2
		case refused && attempts == 1:
			return stored, 0, err
		default:
			return stored, len(batch), err
		}
	}
	return stored, 0, nil
}

func (q *Queue) send(ctx context.Context, id string, batch [][]byte) error {
	attempt := rand.Text()
	var msg *nats.Msg
	for i, job := range batch {
		if msg != nil {
			if err := q.Conn.PublishMsg(msg); err != nil {
				return err
			}
		}
		msg = &nats.Msg{Subject: q.Subject("job"), Data: job, Header: nats.Header{}}
		if len(batch) > 1 {
			msg.Header.Set("Nats-Batch-Id", attempt)
			msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		}
	}
	msg.Header.Set(jetstream.MsgIDHeader, id)
	if len(batch) > 1 {
		msg.Header.Set("Nats-Batch-Commit", "1")
	}
	_, err := q.js.PublishMsg(ctx, msg)
	if hasCode(err, codeBatchDuplicate) {
		return nil
	}
	return err
}

// Announce tells draining workers that jobs are on their way, until end is called
// or the connection is lost.
func (q *Queue) Announce(ctx context.Context) (end func(), err error) {
	sub, err := q.Conn.Subscribe(q.Subject("submitting"), func(m *nats.Msg) { _ = m.Respond(nil) })
	if err != nil {
		return nil, err
	}
	end = func() { _ = sub.Unsubscribe() }
	err = q.persist(ctx, outage, func(ctx context.Context) error {
		_, err := q.Bucket.Put(ctx, "submitted", nil)
		return err
	})
	if err != nil {
		end()
	}
	return end, err
}

// Drained reports whether there has been a submit, none is under way, and every
// job has ended. It asks in that order, so that no job can slip between.
func (q *Queue) Drained(ctx context.Context) (bool, error) {
	ask, cancel := context.WithTimeout(ctx, request)
	defer cancel()
	_, err := q.Bucket.Get(ask, "submitted")
	if errors.Is(err, jetstream.ErrKeyNotFound) { // the bucket may have lost it
		var jobs *jetstream.StreamInfo
		if jobs, err = q.jobs.Info(ask); err == nil && jobs.State.LastSeq == 0 {
			return false, nil
		}
	}
	if err != nil {
		return false, err
	}
	if _, err := q.Conn.RequestWithContext(ask, q.Subject("submitting"), nil); !errors.Is(err, nats.ErrNoResponders) {
		return false, err
	}
	c, err := q.Counts(ctx)
	return err == nil && c.Ended >= c.Submitted, err
}
