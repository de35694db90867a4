package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// turnKey has the latest start that a worker with a rate has booked, by the server's clock, in RFC 3339.
const turnKey = "turn"

// Now returns the time by the server's clock. Like the other calls on turns, it outlasts any outage.
func (q *Queue) Now(ctx context.Context) (now time.Time, err error) {
	err = q.persist(ctx, forever, func(ctx context.Context) error {
		s, err := q.js.Stream(ctx, q.stream("jobs"))
		if err == nil {
			now = s.CachedInfo().TimeStamp
		}
		return err
	})
	return now, err
}

// LastTurn returns the latest start that has been booked, or the zero time.
func (q *Queue) LastTurn(ctx context.Context) (at time.Time, revision uint64, err error) {
	err = q.persist(ctx, forever, func(ctx context.Context) error {
		entry, err := q.Bucket.Get(ctx, turnKey)
		if err != nil {
			return ignore(err, jetstream.ErrKeyNotFound)
		}
		revision = entry.Revision()
		_ = at.UnmarshalText(entry.Value()) // the next booking replaces anything else
		return nil
	})
	return at, revision, err
}

// BookTurn makes at the last turn, unless another has been booked since revision. If an answer is
// lost it may report false of a turn that it did book, which then goes unused.
func (q *Queue) BookTurn(ctx context.Context, at time.Time, revision uint64) (bool, error) {
	text := []byte(at.UTC().Format(time.RFC3339Nano))
	err := q.persist(ctx, forever, func(ctx context.Context) (err error) {
		if revision == 0 {
			_, err = q.Bucket.Create(ctx, turnKey, text) // which also replaces one that was deleted
		} else {
			_, err = q.Bucket.Update(ctx, turnKey, text, revision)
		}
		return err
	})
	if errors.Is(err, jetstream.ErrKeyExists) || hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return false, nil
	}
	return err == nil, err
}
