package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// settle is how long totals that disagree get to agree, as an ack may be on its
// way. Shorter has the whole queue read for nothing more often.
const settle = 100 * time.Millisecond

// Counts are a queue's totals.
type Counts struct {
	At                       time.Time // by a server's clock
	Submitted, Ended, Failed int64

	// These include results that have been dropped since, as by a retry.
	EverEnded, EverFailed int64
}

// Counts returns the totals. It first mends the queue if the server has restarted
// since that was last done, or if the totals can't be right.
func (q *Queue) Counts(ctx context.Context) (Counts, error) {
	if q.again == nil { // it is in format 1, and open only for reading
		return q.totals(ctx)
	}
	for doubts := 0; doubts < 2 && q.mendedOnThisServer(ctx); doubts++ {
		time.Sleep(time.Duration(doubts) * settle)
		c, err := q.totals(ctx)
		if err != nil {
			return c, err
		}
		if ok, err := q.plausible(ctx, c); ok || err != nil {
			return c, err
		}
	}
	if err := q.Mend(ctx); err != nil {
		return Counts{}, err
	}
	return q.totals(ctx)
}

// totals reads the last first, so that each is within the one before.
func (q *Queue) totals(ctx context.Context) (Counts, error) {
	var infos []*jetstream.StreamInfo
	for _, s := range []jetstream.Stream{q.failed, q.results, q.jobs} {
		info, err := q.info(ctx, s)
		if err != nil {
			return Counts{}, err
		}
		infos = append(infos, info)
	}
	failed, results, jobs := infos[0].State, infos[1].State, infos[2].State
	return Counts{
		At: infos[2].TimeStamp, Submitted: int64(jobs.LastSeq), Ended: int64(results.Msgs), Failed: int64(failed.Msgs),
		EverEnded: int64(results.LastSeq), EverFailed: int64(failed.LastSeq),
	}, nil
}

// plausible compares c with what workers have been given, and have acked.
func (q *Queue) plausible(ctx context.Context, c Counts) (bool, error) {
	given, acked, err := q.progress(ctx)
	if err != nil {
		return false, err
	}
	again, err := q.info(ctx, q.again)
	if err != nil {
		return false, err
	}
	results, err := q.info(ctx, q.results) // anew, as a result comes before its ack
	if err != nil {
		return false, err
	}
	allAcked := int64(acked) >= c.Submitted && again.State.Msgs == 0
	tooMany := c.Failed > c.Ended || c.Ended > min(int64(given), c.Submitted) || c.Ended == c.Submitted && !allAcked
	tooFew := results.State.Msgs+again.State.Msgs < min(acked, uint64(c.Submitted))
	return !tooMany && !tooFew, nil
}

// progress returns the number up to which jobs have been given out, and up to which all are acked.
func (q *Queue) progress(ctx context.Context) (given, acked uint64, err error) {
	err = q.persist(ctx, outage, func(ctx context.Context) error {
		c, err := q.jobs.Consumer(ctx, consumerName)
		if err != nil {
			return err
		}
		info := c.CachedInfo()
		given, acked = info.Delivered.Stream, info.AckFloor.Stream
		if info.NumAckPending == 0 {
			acked = given
		}
		return nil
	})
	return given, acked, err
}

// Stuck notes that a worker with command can end none of the jobs that c leaves. It
// reports whether that makes at least the given number of workers.
func (q *Queue) Stuck(ctx context.Context, c Counts, command []string, workers int) (bool, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", command)) // a command may hold a secret
	for nth := 1; nth < workers; nth++ {
		_, err := q.Bucket.Create(ctx, fmt.Sprintf("stuck.%d.%d.%x.%d", c.Submitted, c.EverEnded, digest[:4], nth), nil)
		if !errors.Is(err, jetstream.ErrKeyExists) {
			return false, err
		}
	}
	return true, nil
}

// mendedKey is in the bucket once the queue has been mended through the server
// that we are connected to. A server takes a new ID each time that it starts.
func (q *Queue) mendedKey() string { return "mended.by-" + q.Conn.ConnectedServerId() }

func (q *Queue) mendedOnThisServer(ctx context.Context) bool {
	err := q.persist(ctx, request, func(ctx context.Context) error {
		_, err := q.Bucket.Get(ctx, q.mendedKey())
		return err
	})
	return !errors.Is(err, jetstream.ErrKeyNotFound) // the next request reports any trouble
}
