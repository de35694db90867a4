package flyhttp

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A body is read ahead for up to maxAhead, in pieces of aheadPiece. More frees the slots of
	// larger bodies that are never read, in more memory.
	maxAhead   = 64 << 10
	aheadPiece = 4 << 10

	// maxPeekTime is how long the start of an error's body is waited for.
	maxPeekTime = time.Second
)

// A readAhead is a body whose start may be read into memory before the caller asks for it.
type readAhead struct {
	source  io.ReadCloser
	timer   *time.Timer   // calls fill
	reading chan struct{} // full during a read of source; a mutex would stop synctest's clock
	given   atomic.Int64  // bytes, to the caller

	mu      sync.Mutex
	buffer  []byte
	err     error // that followed the buffer
	isAsked bool  // the caller has begun to read
}

func newReadAhead(source io.ReadCloser) *readAhead {
	return &readAhead{source: source, reading: make(chan struct{}, 1)}
}

// fill reads ahead until the caller takes over.
func (r *readAhead) fill() {
	piece := make([]byte, aheadPiece)
	for r.fillWith(piece) {
	}
}

func (r *readAhead) fillWith(piece []byte) (more bool) {
	r.reading <- struct{}{}
	defer func() { <-r.reading }()
	r.mu.Lock()
	isAsked := r.isAsked
	r.mu.Unlock()
	if isAsked {
		return false
	}
	n, err := r.source.Read(piece)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffer, r.err = append(r.buffer, piece[:n]...), err
	return err == nil && len(r.buffer) <= maxAhead
}

func (r *readAhead) Read(p []byte) (n int, err error) {
	defer func() { r.given.Add(int64(n)) }()
	if n, ok, err := r.take(p); ok {
		return n, err
	}
	r.reading <- struct{}{}
	defer func() { <-r.reading }()
	if n, ok, err := r.take(p); ok { // from the piece that was on its way
		return n, err
	}
	return r.source.Read(p)
}

// take returns what has been read ahead, if there is any.
func (r *readAhead) take(p []byte) (n int, ok bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isAsked {
		r.isAsked = true
		r.timer.Stop()
	}
	if len(r.buffer) == 0 {
		return 0, r.err != nil, r.err
	}
	n = copy(p, r.buffer)
	r.buffer = r.buffer[n:]
	return n, true, nil
}

func (r *readAhead) Close() error {
	r.take(nil) //nolint:errcheck // only to stop reading ahead
	return r.source.Close()
}

// peek returns the start of a response's body, and leaves all of it to be read.
func peek(resp *http.Response) []byte {
	r, ok := resp.Body.(*readAhead)
	if !ok {
		r = newReadAhead(resp.Body)
		resp.Body = r
		filled := make(chan struct{})
		r.timer = time.AfterFunc(0, func() {
			r.fill()
			close(filled)
		})
		select {
		case <-filled:
		case <-time.After(maxPeekTime):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.buffer
}

// replay shows f a copy of a response, and leaves whatever f reads to be read again.
func replay(resp *http.Response, f func(*http.Response) error) error {
	var seen bytes.Buffer
	shown, rest := *resp, resp.Body
	shown.Body = io.NopCloser(io.TeeReader(rest, &seen))
	err := f(&shown)
	if seen.Len() > 0 {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(&seen, rest), rest}
	}
	return err
}
