package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// The consumer has a new name in each format, so that a worker of an earlier one
	// that is still running is given no jobs.
	consumerName    = "workers-2"
	format1Consumer = "workers"

	// An account may require each stream to reserve its room. It then takes
	// maxReserve, or one of reserveShares of the account if that is less. More makes
	// room for a larger queue, and for fewer of them.
	maxReserve    = 256 << 20
	reserveShares = 24
)

// create makes what is missing, and upgrades a queue in format 1. It may be cut
// short, or run by many at once.
func (q *Queue) create(ctx context.Context) error {
	c := jetstream.StreamConfig{
		Name: q.stream("jobs"), Subjects: []string{q.Subject("job")}, Replicas: 1, Discard: jetstream.DiscardNew,
		Metadata: map[string]string{versionKey: strconv.Itoa(version)}, AllowAtomicPublish: q.atomic(),
	}
	if q.Conn.ConnectedClusterName() != "" {
		c.Replicas = 3
	}
	jobs, err := q.ensure(ctx, c)
	if hasCode(err, codeNotClustered) || hasCode(err, codeNoPeers) && len(q.Conn.Servers()) < 3 {
		c.Replicas = 1
		jobs, err = q.ensure(ctx, c)
	}
	if err != nil {
		return err
	}
	first := jobs.CachedInfo().Config
	c.Replicas, c.MaxBytes, c.AllowAtomicPublish = first.Replicas, first.MaxBytes, false
	for _, part := range []string{"results", "failed", "output", "again"} {
		c.Name, c.Subjects = q.stream(part), []string{q.Subject(part + ".>")}
		if part == "again" {
			c.Retention = jetstream.WorkQueuePolicy
		}
		if _, err := q.ensure(ctx, c); err != nil {
			return err
		}
	}
	_, err = q.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: q.stream("state"), History: jetstream.KeyValueMaxHistory, Replicas: c.Replicas, MaxBytes: c.MaxBytes,
	})
	if err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return err
	}
	if err := q.ensureConsumer(ctx, "again", 0); err != nil {
		return err
	}
	if first.Metadata[versionKey] == "1" {
		return q.upgrade(ctx, jobs)
	}
	return q.ensureConsumer(ctx, "jobs", 0)
}

// ensure leaves a stream that exists as it is.
func (q *Queue) ensure(ctx context.Context, c jetstream.StreamConfig) (jetstream.Stream, error) {
	s, err := q.js.Stream(ctx, c.Name)
	if !missing(err) {
		return s, err
	}
	s, err = q.js.CreateStream(ctx, c)
	if hasCode(err, codeMaxBytesRequired) {
		if c.MaxBytes, err = q.reserve(ctx, c.Replicas); err == nil {
			s, err = q.js.CreateStream(ctx, c)
		}
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return q.js.Stream(ctx, c.Name)
	}
	return s, err
}

// reserve returns the bytes for a stream of an account that requires a figure.
func (q *Queue) reserve(ctx context.Context, replicas int) (int64, error) {
	account, err := q.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	limits := cmp.Or(account.Tiers[fmt.Sprint("R", replicas)].Limits, account.Limits)
	bytes := int64(maxReserve)
	for _, limit := range []int64{limits.StoreMaxStreamBytes, limits.MaxStore / reserveShares / int64(replicas)} {
		if limit > 0 {
			bytes = min(bytes, limit)
		}
	}
	return bytes, nil
}

// ensureConsumer makes the workers' consumer of a stream, which starts after message done.
func (q *Queue) ensureConsumer(ctx context.Context, part string, done uint64) error {
	// The workers' limits bound what is pending. MaxAckPending would cap the whole fleet.
	c := jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1, MaxWaiting: maxWorkers,
	}
	if done > 0 {
		c.DeliverPolicy, c.OptStartSeq = jetstream.DeliverByStartSequencePolicy, done+1
	}
	_, err := q.js.Consumer(ctx, q.stream(part), consumerName)
	if missing(err) {
		_, err = q.js.CreateConsumer(ctx, q.stream(part), c)
	}
	if errors.Is(err, jetstream.ErrConsumerExists) {
		return nil
	}
	return err
}

// upgrade brings a queue from format 1, and rewrites none of its messages.
func (q *Queue) upgrade(ctx context.Context, jobs jetstream.Stream) error {
	for _, part := range []string{"results", "failed"} {
		s, err := q.js.Stream(ctx, q.stream(part))
		if err != nil {
			return err
		}
		c := s.CachedInfo().Config
		c.Subjects = []string{q.Subject(part + ".>")}
		if _, err := q.js.UpdateStream(ctx, c); err != nil {
			return err
		}
	}
	var done uint64
	if old, err := jobs.Consumer(ctx, format1Consumer); err == nil { // else workers pass over what has ended
		done = old.CachedInfo().AckFloor.Stream
	}
	if err := q.ensureConsumer(ctx, "jobs", done); err != nil {
		return err
	}
	info := jobs.CachedInfo()
	c := info.Config
	c.Metadata = maps.Clone(c.Metadata)
	c.Metadata[versionKey] = strconv.Itoa(version)
	c.Metadata[upgradedKey] = ID{info.State.LastSeq, info.TimeStamp.UnixNano()}.String()
	if _, err := q.js.UpdateStream(ctx, c); err != nil {
		return err
	}
	if err := jobs.DeleteConsumer(ctx, format1Consumer); !missing(err) {
		return err
	}
	return nil
}
