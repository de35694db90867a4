// Package store keeps a queue in JetStream.
//
// A queue is five streams and a bucket:
//
//   - jobs keeps every job, and numbers them;
//   - results has one message for each job that has ended, under its [ID];
//   - failed has a mark for each of those that failed, so that every count is a stream's;
//   - output has the [Parts] of output that is too large for one message;
//   - again names the jobs that are to be given out once more;
//   - the bucket has attempts, recent samples and other notes.
//
// No write spans two streams, and each may lose its tail alone: see [Queue.Mend].
package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	version = 2

	// The metadata of the stream of jobs. An upgraded queue has its last number then, and the time.
	versionKey  = "flyball.format"
	upgradedKey = "flyball.upgraded"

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
	Name      string
	Conn      *nats.Conn
	Consumers []jetstream.Consumer // of new jobs, and of those to run again
	Bucket    jetstream.KeyValue

	js                    jetstream.JetStream
	jobs, results, failed jetstream.Stream
	output, again         jetstream.Stream // nil in format 1
	upgraded              ID               // no job that was stored in format 1 is later
}

// Subject returns the queue's subject that ends in tail.
func (q *Queue) Subject(tail string) string { return "flyball." + q.Name + "." + tail }

// stream puts the name last, where it can't make one queue's streams another's.
func (q *Queue) stream(part string) string { return "flyball-" + part + "-" + q.Name }

// Room is the most bytes of a job's input. A message is read back in base64, which
// a link between servers holds to the payload limit too.
func (q *Queue) Room() int { return int(min(q.Conn.MaxPayload(), MaxPayload))/4*3 - headroom }

// Replicas is how many servers hold the queue.
func (q *Queue) Replicas() int { return q.jobs.CachedInfo().Config.Replicas }

// A Mode is what [Open] may change.
type Mode int

// The modes, each of which may change more than the one before.
const (
	Read   Mode = iota // leaves a queue in format 1 as it is, so its jobs can't be worked on
	Write              // upgrades it
	Create             // also makes whatever of a queue is missing
)

// Open returns the queue called name.
func Open(ctx context.Context, nc *nats.Conn, name string, mode Mode) (*Queue, error) {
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
		if mode == Create && missing(err) || mode != Read && err == nil && q.again == nil {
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
	metadata := q.jobs.CachedInfo().Config.Metadata
	v, err := strconv.Atoi(metadata[versionKey])
	switch {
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
	if v == 1 {
		q.upgraded = ID{math.MaxUint64, math.MaxInt64}
		return nil
	}
	q.upgraded = parseID(metadata[upgradedKey])
	if q.output, err = q.js.Stream(ctx, q.stream("output")); err != nil {
		return err
	}
	if q.again, err = q.js.Stream(ctx, q.stream("again")); err != nil {
		return err
	}
	q.Consumers = make([]jetstream.Consumer, 2)
	for i, s := range []jetstream.Stream{q.jobs, q.again} {
		if q.Consumers[i], err = s.Consumer(ctx, consumerName); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes the queue. The jobs go last, as their stream says what format the rest is in.
func (q *Queue) Delete(ctx context.Context) error {
	for _, name := range []string{
		"KV_" + q.stream("state"), q.stream("again"), q.stream("failed"), q.stream("results"), q.stream("output"), q.stream("jobs"),
	} {
		err := q.persist(ctx, outage, func(ctx context.Context) error { return q.js.DeleteStream(ctx, name) })
		if err != nil && !missing(err) {
			return err
		}
	}
	return nil
}
