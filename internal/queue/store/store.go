// Package store keeps a queue in JetStream.
//
// A queue is three streams and a bucket. Jobs are numbered by their place in the
// first, which keeps them all. The second holds one result for each job that has
// ended, under its number, and the third a mark for each that failed, so that
// every count is a stream's. The bucket has attempts and recent samples.
package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	version    = 1
	versionKey = "flyball.format"

	// ackWait is how long the jobs of a dead worker wait for another. Shorter runs
	// more jobs twice after a pause of the network or an election.
	ackWait = 10 * time.Second

	// maxWorkers is the fetches that may wait at once. The server's default is 512.
	maxWorkers = 1 << 14

	// MaxPayload bounds a message whatever the server allows, as each is held whole
	// in memory and is read back as JSON.
	MaxPayload = 8 << 20

	// headroom is what a message needs beside an input or an output.
	headroom = 1 << 10
)

// ErrNoQueue is the error of opening a queue that does not exist.
var ErrNoQueue = errors.New("no such queue")

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// CheckName refuses a name that is not safe in a subject or as a directory.
func CheckName(name string) error {
	if len(name) > 64 || !validName.MatchString(name) { // not repeated, as it may be a misplaced URL
		return errors.New("a queue's name is 1 to 64 letters, digits, - and _, and begins with a letter or digit")
	}
	return nil
}

// A Queue is safe for concurrent use.
type Queue struct {
	Name     string
	Conn     *nats.Conn
	Consumer jetstream.Consumer
	Bucket   jetstream.KeyValue

	js                    jetstream.JetStream
	jobs, results, failed jetstream.Stream
}

// Subject returns the queue's subject that ends in tail.
func (q *Queue) Subject(tail string) string { return "flyball." + q.Name + "." + tail }

// stream puts the name last, where it can't make one queue's streams another's.
func (q *Queue) stream(part string) string { return "flyball-" + part + "-" + q.Name }

// Room is the most bytes of a job's input, and of its output.
func (q *Queue) Room() int { return int(min(q.Conn.MaxPayload(), MaxPayload)) - headroom }

// Replicas is how many servers hold the queue.
func (q *Queue) Replicas() int { return q.jobs.CachedInfo().Config.Replicas }

// Open returns the queue called name. With create, it first makes whatever of it is missing.
func Open(ctx context.Context, nc *nats.Conn, name string, create bool) (*Queue, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	q := &Queue{Name: name, Conn: nc, js: js}
	err = q.persist(ctx, outage, func(ctx context.Context) error {
		err := q.open(ctx)
		if missing(err) && create {
			if err = q.create(ctx); err == nil {
				err = q.open(ctx)
			}
		}
		if errors.Is(err, nats.ErrNoResponders) && nc.ConnectedClusterName() == "" && nc.Stats().Reconnects == 0 {
			return errors.New("the server does not have JetStream turned on")
		}
		return err
	})
	switch {
	case missing(err):
		return nil, fmt.Errorf("%s: %w; submit or work makes it", name, ErrNoQueue)
	case err != nil:
		return nil, fmt.Errorf("opening queue %s: %w", name, err)
	}
	return q, nil
}

func missing(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) ||
		errors.Is(err, jetstream.ErrBucketNotFound)
}

func (q *Queue) open(ctx context.Context) (err error) {
	if q.jobs, err = q.js.Stream(ctx, q.stream("jobs")); err != nil {
		return err
	}
	switch v, err := strconv.Atoi(q.jobs.CachedInfo().Config.Metadata[versionKey]); {
	case err != nil:
		return fmt.Errorf("the stream %s is not flyball's, or the server is older than 2.10", q.stream("jobs"))
	case v > version:
		return fmt.Errorf("it is in format %d, and this flyball knows only %d: upgrade flyball", v, version)
	}
	if q.results, err = q.js.Stream(ctx, q.stream("results")); err != nil {
		return err
	}
	if q.failed, err = q.js.Stream(ctx, q.stream("failed")); err != nil {
		return err
	}
	if q.Bucket, err = q.js.KeyValue(ctx, q.stream("state")); err != nil {
		return err
	}
	q.Consumer, err = q.jobs.Consumer(ctx, "workers")
	return err
}

// create may be cut short, or run by many at once. It changes nothing that exists.
func (q *Queue) create(ctx context.Context) error {
	c := jetstream.StreamConfig{
		Name: q.stream("jobs"), Subjects: []string{q.Subject("job")}, Replicas: 1,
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
	c.Replicas, c.AllowAtomicPublish = jobs.CachedInfo().Config.Replicas, false
	for _, part := range []string{"results", "failed"} {
		c.Name, c.Subjects = q.stream(part), []string{q.Subject(part + ".*")}
		if _, err := q.ensure(ctx, c); err != nil {
			return err
		}
	}
	_, err = q.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: q.stream("state"), History: jetstream.KeyValueMaxHistory, Replicas: c.Replicas,
	})
	if err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return err
	}
	// The workers' limits bound what is pending. MaxAckPending would cap the whole fleet.
	_, err = jobs.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "workers", AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1, MaxWaiting: maxWorkers,
	})
	if errors.Is(err, jetstream.ErrConsumerExists) {
		return nil
	}
	return err
}

func (q *Queue) ensure(ctx context.Context, c jetstream.StreamConfig) (jetstream.Stream, error) {
	s, err := q.js.CreateStream(ctx, c)
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return q.js.Stream(ctx, c.Name)
	}
	return s, err
}

// Delete removes the queue. The jobs go last, so that if it is cut short no new job
// can be numbered over an old result.
func (q *Queue) Delete(ctx context.Context) error {
	for _, name := range []string{"KV_" + q.stream("state"), q.stream("failed"), q.stream("results"), q.stream("jobs")} {
		err := q.persist(ctx, outage, func(ctx context.Context) error { return q.js.DeleteStream(ctx, name) })
		if err != nil && !missing(err) {
			return err
		}
	}
	return nil
}
