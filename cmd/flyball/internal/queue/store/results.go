package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A result's headers repeat what [Queue.Mend] needs, so that it reads no output.
const (
	failedHeader = "Flyball-Failed"
	partsHeader  = "Flyball-Parts"
)

// ErrNoJob is the error of asking for a job that the queue does not hold.
var ErrNoJob = errors.New("the queue no longer holds it")

// A place is where a result or a mark is: the end of its subject, and its sequence.
type place struct {
	key string
	seq uint64
}

// Job returns the job that has that number now.
func (q *Queue) Job(ctx context.Context, number uint64) (ID, Job, error) {
	id, data, err := q.job(ctx, outage, number)
	j, _ := DecodeJob(data) // if it is damaged, its result says so
	return id, j, err
}

// Due returns the encoded job that msg stands for, unless it has ended or is gone.
// It outlasts any outage.
func (q *Queue) Due(ctx context.Context, id ID, msg jetstream.Msg) (data []byte, due bool, err error) {
	data = msg.Data()
	if msg.Subject() != q.Subject("job") {
		var now ID
		now, data, err = q.job(ctx, forever, id.Number)
		if err != nil || now != id {
			return nil, false, ignore(err, ErrNoJob)
		}
	} else if !q.Repeats(msg) && !q.fromFormat1(id) {
		return data, true, nil
	}
	r, ended, err := q.result(ctx, forever, id)
	if !ended {
		return data, err == nil, err
	}
	return nil, false, q.mark(ctx, r) // in case End was cut short
}

func (q *Queue) job(ctx context.Context, limit time.Duration, number uint64) (id ID, data []byte, err error) {
	err = q.persist(ctx, limit, func(ctx context.Context) error {
		msg, err := q.jobs.GetMsg(ctx, number)
		if err == nil {
			id, data = ID{number, msg.Time.UnixNano()}, msg.Data
		}
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		err = ErrNoJob
	}
	if err != nil {
		return id, nil, fmt.Errorf("reading job %d: %w", number, err)
	}
	return id, data, nil
}

// End stores r as the result of a job, unless it has one. It outlasts any outage.
func (q *Queue) End(ctx context.Context, id ID, r Result) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	r.key = id.String()
	msg := &nats.Msg{Subject: q.Subject("results." + r.key), Data: data, Header: nats.Header{}}
	if r.Code != 0 {
		msg.Header.Set(failedHeader, "1")
	}
	if r.Parts.Name != "" {
		msg.Header.Set(partsHeader, r.Parts.Name)
	}
	first, err := q.once(ctx, forever, msg)
	switch {
	case err != nil:
		return err
	case first:
		return q.mark(ctx, r)
	}
	stands, ok, err := q.resultAt(ctx, forever, r.key) // which is r, if only an ack was lost
	if !ok {
		return err // it has been dropped since, so the job will run again
	}
	if stands.Parts != r.Parts {
		err = q.dropParts(ctx, r.Parts.Name)
	}
	return errors.Join(err, q.mark(ctx, stands))
}

func (q *Queue) mark(ctx context.Context, r Result) (err error) {
	if r.Code != 0 {
		_, err = q.once(ctx, forever, &nats.Msg{Subject: q.Subject("failed." + r.key)})
	}
	return err
}

// Result returns that of a job, or false if it has not ended.
func (q *Queue) Result(ctx context.Context, id ID) (Result, bool, error) {
	return q.result(ctx, outage, id)
}

func (q *Queue) result(ctx context.Context, limit time.Duration, id ID) (r Result, ok bool, err error) {
	for _, key := range q.keys(id) {
		r, ok, err = q.resultAt(ctx, limit, key)
		if ok || err != nil {
			break
		}
	}
	return r, ok, err
}

// resultAt drops a result whose output the server has lost, and reports none.
func (q *Queue) resultAt(ctx context.Context, limit time.Duration, key string) (r Result, ok bool, err error) {
	msg, err := q.last(ctx, limit, q.results, "results."+key)
	if err == nil {
		r, err = decodeResult(msg.Data)
		r.place = place{key, msg.Sequence}
	}
	if err == nil && r.Parts.Name != "" {
		// A server loses a stream's tail, and a slow upload that was taken for a dead one its head.
		_, err = q.part(ctx, limit, r.Parts, r.Parts.Stdout+r.Parts.Stderr-1)
		if err == nil {
			_, err = q.part(ctx, limit, r.Parts, 0)
		}
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return r, false, q.drop(ctx, r.place, r.Parts.Name)
		}
	}
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return r, false, fmt.Errorf("reading the result of job %d: %w", parseID(key).Number, err)
	}
	return r, err == nil, nil
}

// drop removes a result, with its mark and its parts, and spares any later one.
func (q *Queue) drop(ctx context.Context, at place, parts string) error {
	if err := q.purge(ctx, q.results, "results."+at.key, jetstream.WithPurgeSequence(at.seq+1)); err != nil {
		return err
	}
	return errors.Join(q.purge(ctx, q.failed, "failed."+at.key), q.dropParts(ctx, parts))
}
