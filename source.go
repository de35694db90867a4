package flyball

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// A Source is a lazy sequence of items and errors. It takes a context, so that a
// break or an error downstream reaches it while it is blocked. Stages read ahead,
// so it must not reuse what it has yielded.
type Source[T any] func(context.Context) iter.Seq2[T, error]

// All returns the items, for a range loop. When that ends or breaks, every
// callback and source behind it has returned.
func (s Source[T]) All(ctx context.Context) iter.Seq2[T, error] {
	if s == nil {
		return failed[T](nilFunc("Source.All", "the Source"))(ctx)
	}
	return s(ctx)
}

// failed is a source of one error.
func failed[T any](err error) Source[T] {
	return func(context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			var zero T
			yield(zero, err)
		}
	}
}

// FromSlice returns a source of items.
func FromSlice[T any](items []T) Source[T] { return FromSeq(slices.Values(items)) }

// FromSeq returns a source of what seq yields. It sees the end of its context
// only between items.
func FromSeq[T any](seq iter.Seq[T]) Source[T] {
	if seq == nil {
		return failed[T](nilFunc("FromSeq", "seq"))
	}
	return FromSeq2(func(yield func(T, error) bool) {
		seq(func(item T) bool { return yield(item, nil) })
	})
}

// FromSeq2 is [FromSeq] for a sequence that can fail.
func FromSeq2[T any](seq iter.Seq2[T, error]) Source[T] {
	if seq == nil {
		return failed[T](nilFunc("FromSeq2", "seq"))
	}
	return func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			var zero T
			if ctx.Err() != nil {
				yield(zero, contextError(ctx))
				return
			}
			seq(func(item T, err error) bool {
				if ctx.Err() != nil {
					yield(zero, contextError(ctx))
					return false
				}
				return yield(item, err)
			})
		}
	}
}

// FromChan returns a source of what ch delivers until it is closed. If a stream
// ends early, the items that it had read ahead are gone from ch.
func FromChan[T any](ch <-chan T) Source[T] {
	if ch == nil {
		return failed[T](errors.New("flyball.FromChan: ch is a nil channel"))
	}
	return func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			for ctx.Err() == nil {
				select {
				case item, ok := <-ch:
					if !ok || !yield(item, nil) {
						return
					}
				case <-ctx.Done():
				}
			}
			var zero T
			yield(zero, contextError(ctx))
		}
	}
}

// FromLines returns a source of r's lines, without their LF or CRLF. It drops a
// UTF-8 byte-order mark, and keeps blank lines and all other bytes: wrap r in a
// decoder for UTF-16. A line over 64 MiB, like a failed read, ends it with an error
// that gives the line's number. It can't interrupt a Read: close r for that.
func FromLines(r io.Reader) Source[string] {
	if r == nil {
		return failed[string](errors.New("flyball.FromLines: r is a nil reader"))
	}
	return FromSeq2(func(yield func(string, error) bool) {
		in := newLineScanner(r)
		number := 1
		for ; in.Scan(); number++ {
			line := in.Text()
			if number == 1 {
				line = strings.TrimPrefix(line, "\ufeff")
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := in.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield("", fmt.Errorf("line %d: it is longer than %d MiB", number, maxLine>>20))
		} else if err != nil {
			yield("", fmt.Errorf("line %d: %w", number, err))
		}
	})
}

// maxLine is the most bytes in a line. More lets a file that has no lines take more
// memory before it is refused.
const maxLine = 64 << 20

func newLineScanner(r io.Reader) *bufio.Scanner {
	in := bufio.NewScanner(r)
	in.Buffer(make([]byte, 64<<10), maxLine+len("\r\n"))
	searched := 0 // so that a long line which comes in small reads is searched once
	in.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		ended := atEOF && in.Err() == nil // what a failed read cut short is no line
		if !ended && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	return in
}

// Chan sends the items to a channel, which it closes when they run out. Call
// stop when you have finished with the channel: it ends the source if that is
// still going, waits for it, and returns the errors that it had yielded. A panic
// in the source is raised by stop.
func (s Source[T]) Chan(ctx context.Context) (items <-chan T, stop func() error) {
	j := new(job)
	j.begin(ctx, &config{keepGoing: true})
	out, done := make(chan T), make(chan struct{})
	var whole bool
	go func() {
		defer close(done)
		defer close(out)
		returned := false
		defer j.catch(&returned)
		whole = send(j, s, out)
		returned = true
	}()
	return out, func() error {
		interrupted := ctx.Err() != nil
		j.cancel(nil)
		<-done
		return j.end(interrupted && !whole)
	}
}

// send reports whether it reached the end of s.
func send[T any](j *job, s Source[T], out chan<- T) bool {
	for item, err := range s.All(j.ctx) {
		switch {
		case j.ctx.Err() != nil:
			return false
		case err != nil:
			j.fail(0, err)
			continue
		}
		select {
		case out <- item:
		case <-j.ctx.Done():
			return false
		}
	}
	return j.ctx.Err() == nil // or s may have been cut short
}
