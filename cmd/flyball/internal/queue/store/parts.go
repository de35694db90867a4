package store

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// maxPart is the most output in one message. Each job that is ending holds that
// much in memory, and less takes more round trips.
const maxPart = 512 << 10

// Parts is output that is too large for its result's message. The parts of
// standard output are numbered from 0, and those of standard error follow.
type Parts struct {
	Name   string `json:"name"` // its job's ID and then random text, as a job may run twice at once
	Stdout int    `json:"stdout"`
	Stderr int    `json:"stderr"`
}

// PartSize is the most output that a [Result] can hold in itself.
func (q *Queue) PartSize() int { return min(q.Room()-headroom, maxPart) }

// StoreParts stores what stdout and stderr write, a part at a time. It outlasts any outage.
func (q *Queue) StoreParts(ctx context.Context, id ID, stdout, stderr func(io.Writer) error) (Parts, error) {
	p, size, stored := Parts{Name: id.String() + "." + rand.Text()}, q.PartSize(), 0
	w := bufio.NewWriterSize(writerFunc(func(b []byte) (int, error) {
		for part := range slices.Chunk(b, size) {
			if _, err := q.once(ctx, forever, &nats.Msg{Subject: q.Subject(p.tail(stored)), Data: part}); err != nil {
				return 0, err
			}
			stored++
		}
		return len(b), nil
	}), size)
	store := func(write func(io.Writer) error) error {
		if err := write(w); err != nil {
			return err
		}
		return w.Flush()
	}
	err := store(stdout)
	p.Stdout = stored
	if err == nil {
		err = store(stderr)
	}
	p.Stderr = stored - p.Stdout
	if err != nil {
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = q.dropParts(tidy, p.Name) // else they only take up room
	}
	return p, err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (p Parts) tail(i int) string { return fmt.Sprint("output.", p.Name, ".", i) }

func (q *Queue) part(ctx context.Context, limit time.Duration, p Parts, i int) ([]byte, error) {
	if q.output == nil {
		return nil, errors.New("the queue has been upgraded since it was opened: try again")
	}
	msg, err := q.last(ctx, limit, q.output, p.tail(i))
	if err != nil {
		return nil, err
	}
	return msg.Data, nil
}

func (q *Queue) dropParts(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	return q.purge(ctx, q.output, "output."+name+".*")
}

// DropUnusedParts removes what a job's earlier workers stored of its output before
// they died. It does nothing until the job has ended.
func (q *Queue) DropUnusedParts(ctx context.Context, id ID) error {
	return q.dropUnusedParts(ctx, id.String())
}

// dropUnusedParts does so for the jobs whose IDs match a pattern of subjects.
func (q *Queue) dropUnusedParts(ctx context.Context, ids string) error {
	firstParts, err := q.info(ctx, q.output, jetstream.WithSubjectFilter(q.Subject("output."+ids+".*.0")))
	if err != nil {
		return err
	}
	for subject := range firstParts.State.Subjects {
		name := strings.TrimSuffix(strings.TrimPrefix(subject, q.Subject("output.")), ".0")
		unused, err := q.unused(ctx, name)
		if err == nil && unused {
			err = q.dropParts(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unused reports whether the job that some parts are for is gone, or has ended without them.
func (q *Queue) unused(ctx context.Context, parts string) (bool, error) {
	id := parseID(parts[:strings.LastIndexByte(parts, '.')])
	r, ended, err := q.Result(ctx, id)
	if ended || err != nil {
		return ended && r.Parts.Name != parts, err
	}
	now, _, err := q.job(ctx, outage, id.Number)
	return now != id, ignore(err, ErrNoJob)
}

// Output returns readers of r's standard output and standard error.
func (q *Queue) Output(ctx context.Context, r Result) (stdout, stderr io.Reader) {
	p := r.Parts
	if p.Name == "" {
		return bytes.NewReader(r.Stdout), bytes.NewReader(r.Stderr)
	}
	fetch := func(i int) ([]byte, error) {
		part, err := q.part(ctx, outage, p, i)
		if err != nil {
			err = fmt.Errorf("reading the output of job %d: %w", parseID(r.key).Number, err)
		}
		return part, err
	}
	return &partReader{fetch: fetch, end: p.Stdout}, &partReader{fetch: fetch, next: p.Stdout, end: p.Stdout + p.Stderr}
}

type partReader struct {
	fetch     func(int) ([]byte, error)
	next, end int
	unread    []byte
}

func (r *partReader) Read(b []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if r.next >= r.end {
			return 0, io.EOF
		}
		if r.unread, err = r.fetch(r.next); err != nil {
			return 0, err
		}
		r.next++
	}
	n = copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
