package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A ledger is what the headers of a queue's messages say. It takes 16 bytes a job.
type ledger struct {
	jobs     []jobState        // by number
	marks    map[string]uint64 // the sequence of each that no failed result is known for
	strays   []entry           // results that seem to be no job's
	doubles  []entry           // a job's second result, beside one in format 1
	doubtful []string          // keys of results that lack their mark, or may lack parts
}

// A jobState is what the ledger knows of one job.
type jobState struct {
	stored int64 // 0 if there is no such job
	ended  bool
}

// Mend makes the streams agree, which they may not after a server has lost its
// latest writes or a worker has outlived its queue. It drops results that belong
// to no job and output that belongs to no result, and has jobs whose results were lost run again.
//
// It is safe at any time, and in many processes at once: headers only raise a
// suspicion, and the stream's leader is asked before anything is removed.
func (q *Queue) Mend(ctx context.Context) error {
	if q.again == nil {
		return nil
	}
	if err := q.mend(ctx); err != nil {
		return fmt.Errorf("checking the results of %s: %w", q.Name, err)
	}
	return nil
}

func (q *Queue) mend(ctx context.Context) error {
	key := q.mendedKey()
	_, acked, err := q.progress(ctx)
	if err != nil {
		return err
	}
	l, err := q.readLedger(ctx)
	if err != nil {
		return err
	}
	for _, step := range []func(context.Context, *ledger) error{q.dropStrays, q.checkResults, q.checkMarks} {
		if err := step(ctx, l); err != nil {
			return err
		}
	}
	if err := q.dropUnusedParts(ctx, "*.*"); err != nil {
		return err
	}
	for number, job := range l.jobs {
		if job.stored != 0 && !job.ended && uint64(number) <= acked {
			if err := q.requeue(ctx, ID{uint64(number), job.stored}); err != nil {
				return err
			}
		}
	}
	return q.persist(ctx, outage, func(ctx context.Context) error {
		_, err := q.Bucket.Put(ctx, key, nil)
		return err
	})
}

func (q *Queue) readLedger(ctx context.Context) (*ledger, error) {
	l := &ledger{marks: map[string]uint64{}}
	err := q.scan(ctx, q.jobs, func(e entry) {
		l.jobs = append(l.jobs, make([]jobState, int(e.seq)+1-len(l.jobs))...)
		l.jobs[e.seq].stored = e.stored.UnixNano()
	})
	if err != nil {
		return nil, err
	}
	if err := q.scan(ctx, q.failed, func(e entry) { l.marks[e.key] = e.seq }); err != nil {
		return nil, err
	}
	return l, q.scan(ctx, q.results, func(e entry) {
		n := parseID(e.key).Number
		switch {
		case n >= uint64(len(l.jobs)) || !slices.Contains(q.keys(ID{n, l.jobs[n].stored}), e.key):
			l.strays = append(l.strays, e)
			return
		case l.jobs[n].ended:
			l.doubles = append(l.doubles, e)
			return
		}
		l.jobs[n].ended = true
		failed := e.header.Get(failedHeader) != ""
		if failed && l.marks[e.key] == 0 || e.header.Get(partsHeader) != "" {
			l.doubtful = append(l.doubtful, e.key)
		}
		if failed {
			delete(l.marks, e.key)
		}
	})
}

func (q *Queue) dropStrays(ctx context.Context, l *ledger) error {
	unwanted := l.doubles
	for _, e := range l.strays {
		id, _, err := q.job(ctx, outage, parseID(e.key).Number)
		if err != nil && !errors.Is(err, ErrNoJob) {
			return err
		}
		if err != nil || !slices.Contains(q.keys(id), e.key) {
			unwanted = append(unwanted, e)
		}
	}
	for _, e := range unwanted {
		if err := q.drop(ctx, e.place, e.header.Get(partsHeader)); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) checkResults(ctx context.Context, l *ledger) error {
	for _, key := range l.doubtful {
		r, ok, err := q.resultAt(ctx, outage, key)
		if ok {
			err = q.mark(ctx, r)
		}
		if err != nil {
			return err
		}
		l.jobs[parseID(key).Number].ended = ok
	}
	return nil
}

func (q *Queue) checkMarks(ctx context.Context, l *ledger) error {
	for key, seq := range l.marks {
		r, ok, err := q.resultAt(ctx, outage, key)
		if err == nil && (!ok || r.Code == 0) {
			err = q.purge(ctx, q.failed, "failed."+key, jetstream.WithPurgeSequence(seq+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// requeue has a job given out again, unless that is already due. A worker that is
// given it first looks for a result.
func (q *Queue) requeue(ctx context.Context, id ID) error {
	_, err := q.once(ctx, outage, &nats.Msg{Subject: q.Subject("again." + id.String())})
	return err
}

// Retry drops the result of each job that has failed, so that it runs again, and
// counts them. If it is cut short between the two, Mend completes the step.
func (q *Queue) Retry(ctx context.Context) (n int, err error) {
	if err := q.Mend(ctx); err != nil {
		return 0, err
	}
	var numbers []uint64
	if err := q.scan(ctx, q.failed, func(e entry) { numbers = append(numbers, parseID(e.key).Number) }); err != nil {
		return 0, err
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		id, _, err := q.job(ctx, outage, number)
		if err != nil {
			return n, err
		}
		r, ok, err := q.Result(ctx, id)
		if err != nil {
			return n, err
		}
		if !ok || r.Code == 0 { // another retry has been quicker
			continue
		}
		if err := q.drop(ctx, r.place, r.Parts.Name); err != nil {
			return n, err
		}
		if err := q.requeue(ctx, id); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}
