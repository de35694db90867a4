package flyhttp

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/flyball-go/flyball/service"
)

const (
	// A body of unknown length that yields under streamBytes in streamAfter is a
	// stream, and gives up its slot. Sooner frees a host from streams faster, and
	// lets more slow downloads escape the limit.
	streamAfter = 5 * time.Second
	streamBytes = 64 << 10

	// So does a body of known length that yields nothing in abandonedAfter.
	abandonedAfter = time.Minute

	// A body that the caller has not begun to read in unreadAfter is read ahead, so that a small
	// one frees its slot. Sooner copies more bodies, and later slows callers that leave them unread.
	unreadAfter = time.Millisecond
)

// A body holds an attempt's slot while it is being read.
type body struct {
	io.ReadCloser
	ctx     context.Context
	attempt *service.Attempt
	result  error // if all goes well
	length  int64
	ahead   *readAhead // through which the caller reads it

	mu            sync.Mutex
	read, checked int64
	lease         *time.Timer // nil once the slot is given back
	unwatch       func() bool
}

func holdWhileRead(ctx context.Context, resp *http.Response, attempt *service.Attempt, result error) {
	b := &body{ReadCloser: resp.Body, ctx: ctx, attempt: attempt, result: result, length: resp.ContentLength}
	term, least := streamAfter, int64(streamBytes)
	if b.length > 0 {
		term, least = abandonedAfter, 1
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lease = time.AfterFunc(term, func() { b.renew(term, least) })
	b.unwatch = context.AfterFunc(ctx, func() { b.end(ctx.Err()) })
	b.ahead = newReadAhead(b)
	b.ahead.timer = time.AfterFunc(unreadAfter, b.ahead.fill)
	resp.Body = b.ahead
}

// renew extends the lease of a body that is flowing.
func (b *body) renew(term time.Duration, least int64) {
	b.mu.Lock()
	given := b.ahead.given.Load()
	flowing := b.lease != nil && given-b.checked >= least
	b.checked = given
	if flowing {
		b.lease.Reset(term)
	}
	b.mu.Unlock()
	if !flowing {
		b.attempt.Discard() // its length says nothing of the load
		b.end(nil)
	}
}

func (b *body) end(result error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lease != nil {
		b.lease.Stop()
		b.lease = nil
		b.unwatch()
		b.attempt.Release(result)
	}
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	b.read += int64(n)
	whole := b.length > 0 && b.read == b.length
	b.mu.Unlock()
	if whole || err == io.EOF {
		b.end(b.result)
	} else if err != nil {
		b.end(classifyError(err))
	}
	return n, err
}

func (b *body) Close() error {
	defer b.end(cmp.Or(b.ctx.Err(), b.result))
	return b.ReadCloser.Close()
}
