package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// scanBatch is the headers that are fetched at once. More saves round trips.
const scanBatch = 2000

var errScanBroken = errors.New("messages were lost on their way")

// ignore returns err, unless it is expected.
func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// once stores msg unless its subject has something already, and reports which.
func (q *Queue) once(ctx context.Context, limit time.Duration, msg *nats.Msg) (first bool, err error) {
	err = q.persist(ctx, limit, func(ctx context.Context) error {
		_, err := q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(0))
		return err
	})
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return false, nil
	}
	return err == nil, err
}

// last reads from the stream's leader, as a follower may lag.
func (q *Queue) last(ctx context.Context, limit time.Duration, s jetstream.Stream, tail string) (msg *jetstream.RawStreamMsg, err error) {
	err = q.persist(ctx, limit, func(ctx context.Context) error {
		msg, err = s.GetLastMsgForSubject(ctx, q.Subject(tail))
		return err
	})
	return msg, err
}

func (q *Queue) purge(ctx context.Context, s jetstream.Stream, tail string, opts ...jetstream.StreamPurgeOpt) error {
	opts = append(opts, jetstream.WithPurgeSubject(q.Subject(tail)))
	return q.persist(ctx, outage, func(ctx context.Context) error { return s.Purge(ctx, opts...) })
}

func (q *Queue) info(ctx context.Context, s jetstream.Stream, opts ...jetstream.StreamInfoOpt) (info *jetstream.StreamInfo, err error) {
	err = q.persist(ctx, outage, func(ctx context.Context) error {
		info, err = s.Info(ctx, opts...)
		if err == nil && info.Config.Replicas > 1 && info.Cluster != nil && info.Cluster.Leader == "" {
			return errLeaderless // and the answer may be out of date
		}
		return err
	})
	return info, err
}

// An entry is a message without its data.
type entry struct {
	place
	stored time.Time
	header nats.Header
}

// scan visits, in order, the messages that s holds now.
func (q *Queue) scan(ctx context.Context, s jetstream.Stream, visit func(entry)) error {
	info, err := q.info(ctx, s)
	if err != nil || info.State.Msgs == 0 {
		return err
	}
	next := uint64(1)
	return q.persist(ctx, outage, func(attempt context.Context) error {
		c, err := s.CreateConsumer(attempt, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: next,
			AckPolicy: jetstream.AckNonePolicy, HeadersOnly: true, MemoryStorage: true, InactiveThreshold: outage,
		})
		if err != nil {
			return err
		}
		defer func() {
			ctx, cancel := context.WithTimeout(ctx, request)
			defer cancel()
			_ = s.DeleteConsumer(ctx, c.CachedInfo().Name) // else it expires
		}()
		return readHeaders(ctx, c, info.State.LastSeq, func(e entry) {
			next = e.seq + 1
			visit(e)
		})
	})
}

// readHeaders visits what a new consumer has, up to the message numbered last.
func readHeaders(ctx context.Context, c jetstream.Consumer, last uint64, visit func(entry)) error {
	var seen uint64
	for more := c.CachedInfo().NumPending > 0; more && ctx.Err() == nil; {
		size := scanBatch
		if most := c.CachedInfo().Config.MaxRequestBatch; most > 0 {
			size = min(size, most)
		}
		batch, err := c.FetchNoWait(size)
		if err != nil {
			return err
		}
		before := seen
		for msg := range batch.Messages() {
			meta, err := msg.Metadata()
			seen++
			if err != nil || meta.Sequence.Consumer != seen {
				return errScanBroken
			}
			if meta.Sequence.Stream > last {
				return nil
			}
			tokens := strings.SplitN(msg.Subject(), ".", 4) // flyball.NAME.PART.KEY
			visit(entry{place{tokens[len(tokens)-1], meta.Sequence.Stream}, meta.Timestamp, msg.Headers()})
			more = meta.NumPending > 0
		}
		if seen == before {
			return errScanBroken
		}
	}
	return ctx.Err()
}
