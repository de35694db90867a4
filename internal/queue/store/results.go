package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func (q *Queue) numbered(part string, seq uint64) string {
	return q.Subject(part + "." + strconv.FormatUint(seq, 10))
}

// once stores data unless subject has something already, and reports which.
func (q *Queue) once(ctx context.Context, subject string, data []byte) (first bool, err error) {
	err = q.persist(ctx, forever, func(ctx context.Context) error {
		_, err := q.js.Publish(ctx, subject, data, jetstream.WithExpectLastSequencePerSubject(0))
		return err
	})
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return false, nil
	}
	return err == nil, err
}

// End stores r as the result of job seq, unless it has one. It outlasts any outage.
func (q *Queue) End(ctx context.Context, seq uint64, r Result) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	switch first, err := q.once(ctx, q.numbered("results", seq), data); {
	case err != nil:
		return err
	case first:
		return q.mark(ctx, seq, r)
	}
	_, err = q.Ended(ctx, seq)
	return err
}

// Ended reports whether job seq has a result, and completes an End that was cut short.
func (q *Queue) Ended(ctx context.Context, seq uint64) (bool, error) {
	r, ok, err := q.result(ctx, forever, seq)
	if !ok {
		return false, err
	}
	return true, q.mark(ctx, seq, r)
}

func (q *Queue) mark(ctx context.Context, seq uint64, r Result) (err error) {
	if r.Code != 0 {
		_, err = q.once(ctx, q.numbered("failed", seq), nil)
	}
	return err
}

// Result returns that of job seq, or false if it has not ended.
func (q *Queue) Result(ctx context.Context, seq uint64) (Result, bool, error) {
	return q.result(ctx, outage, seq)
}

func (q *Queue) result(ctx context.Context, limit time.Duration, seq uint64) (r Result, ok bool, err error) {
	err = q.persist(ctx, limit, func(ctx context.Context) error {
		msg, err := q.results.GetLastMsgForSubject(ctx, q.numbered("results", seq))
		if err == nil {
			r, err = decodeResult(msg.Data)
		}
		return err
	})
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return r, false, fmt.Errorf("reading the result of job %d: %w", seq, err)
	}
	return r, err == nil, nil
}

// Job returns job seq.
func (q *Queue) Job(ctx context.Context, seq uint64) (j Job, err error) {
	err = q.persist(ctx, outage, func(ctx context.Context) error {
		msg, err := q.jobs.GetMsg(ctx, seq)
		if err == nil {
			j, _ = DecodeJob(msg.Data) // if it is damaged, its result says so
		}
		return err
	})
	if err != nil {
		return j, fmt.Errorf("reading job %d: %w", seq, err)
	}
	return j, nil
}

// Counts are a queue's totals.
type Counts struct {
	At                       time.Time // by a server's clock
	Submitted, Ended, Failed int64
}

// Counts reads the totals, the last first, so that each is within the one before.
func (q *Queue) Counts(ctx context.Context) (c Counts, err error) {
	count := func(s jetstream.Stream, n *int64) error {
		return q.persist(ctx, outage, func(ctx context.Context) error {
			info, err := s.Info(ctx)
			if err != nil {
				return err
			}
			if info.Config.Replicas > 1 && info.Cluster != nil && info.Cluster.Leader == "" {
				return errLeaderless // and the answer may be out of date
			}
			*n, c.At = int64(info.State.LastSeq), info.TimeStamp
			return nil
		})
	}
	if err = count(q.failed, &c.Failed); err != nil {
		return c, err
	}
	if err = count(q.results, &c.Ended); err != nil {
		return c, err
	}
	err = count(q.jobs, &c.Submitted)
	return c, err
}
