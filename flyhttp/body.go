package flyhttp

import (
	"bytes"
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

	// A refusal's body is read for at most this much, to free its connection.
	maxRefusalBytes = 64 << 10
	maxRefusalTime  = time.Second
)

// A body holds an attempt's slot while it is being read.
type body struct {
	io.ReadCloser
	ctx     context.Context
	attempt *service.Attempt
	result  error // if all goes well
	length  int64

	mu            sync.Mutex
	read, checked int64
	lease         *time.Timer // nil once the slot is given back
	unwatch       func() bool
}

func holdWhileRead(ctx context.Context, resp *http.Response, attempt *service.Attempt, result error) {
	b := &body{ReadCloser: resp.Body, ctx: ctx, attempt: attempt, result: result, length: resp.ContentLength}
	resp.Body = b
	term, least := streamAfter, int64(streamBytes)
	if b.length > 0 {
		term, least = abandonedAfter, 1
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lease = time.AfterFunc(term, func() { b.renew(term, least) })
	b.unwatch = context.AfterFunc(ctx, func() { b.end(ctx.Err()) })
}

// renew extends the lease of a body that is flowing.
func (b *body) renew(term time.Duration, least int64) {
	b.mu.Lock()
	flowing := b.lease != nil && b.read-b.checked >= least
	b.checked = b.read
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

// bufferBody reads a refusal, if there is one, into memory. That frees its connection
// for the retry, and keeps it to be returned should the retry not happen.
func bufferBody(resp *http.Response) {
	if resp == nil {
		return
	}
	rest := resp.Body
	defer time.AfterFunc(maxRefusalTime, func() { rest.Close() }).Stop()
	head, err := io.ReadAll(io.LimitReader(rest, maxRefusalBytes))
	if err == nil && len(head) < maxRefusalBytes {
		rest.Close()
		resp.Body = io.NopCloser(bytes.NewReader(head))
		return
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), rest), rest}
}
