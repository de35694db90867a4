package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// An ID names one job for good. A number alone does not: it is given out again
// when a queue is made anew, or when its server has lost its latest writes.
type ID struct {
	Number uint64 // its place in the stream of jobs
	Stored int64  // when the server stored it, in nanoseconds of Unix time
}

func (id ID) String() string { return fmt.Sprint(id.Number, ".", id.Stored) }

// parseID undoes [ID.String]. A part that is missing or is no number is 0.
func parseID(text string) (id ID) {
	number, stored, _ := strings.Cut(text, ".")
	id.Number, _ = strconv.ParseUint(number, 10, 64)
	id.Stored, _ = strconv.ParseInt(stored, 10, 64)
	return id
}

// Identify returns the job that a message from one of [Queue.Consumers] stands for.
func (q *Queue) Identify(msg jetstream.Msg) (ID, error) {
	if key, ok := strings.CutPrefix(msg.Subject(), q.Subject("again.")); ok {
		return parseID(key), nil
	}
	meta, err := msg.Metadata()
	if err != nil {
		return ID{}, err
	}
	return ID{meta.Sequence.Stream, meta.Timestamp.UnixNano()}, nil
}

// Repeats reports whether the job that msg stands for may have been given out before.
func (q *Queue) Repeats(msg jetstream.Msg) bool {
	meta, err := msg.Metadata()
	return err != nil || meta.NumDelivered > 1 || msg.Subject() != q.Subject("job")
}

// keys returns the ends of the subjects where a job's result may be. Format 1 put
// it under the number alone, which counts only for a job of that time.
func (q *Queue) keys(id ID) []string {
	if q.fromFormat1(id) {
		return []string{strconv.FormatUint(id.Number, 10), id.String()}
	}
	return []string{id.String()}
}

func (q *Queue) fromFormat1(id ID) bool {
	return id.Number <= q.upgraded.Number && id.Stored <= q.upgraded.Stored
}
