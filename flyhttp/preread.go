package flyhttp

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
)

// A body is read ahead if it has at most maxPreread bytes, and those of a middleware's
// requests come to at most maxPrereadAll. More spots more departed clients, for more memory.
const (
	maxPreread    = 1 << 20
	maxPrereadAll = 64 << 20
)

// preread moves the body of a request that is about to wait into memory, since net/http
// notices that an HTTP/1 client has gone only once the body has been read. It returns the
// bytes that it added to total.
func preread(r *http.Request, total *atomic.Int64) int64 {
	// A body of unknown length may be a stream, and one that is expected has not been sent.
	n := r.ContentLength
	if r.ProtoMajor != 1 || r.Body == nil || n <= 0 || n > maxPreread || r.Header.Get("Expect") != "" {
		return 0
	}
	if total.Add(n) > maxPrereadAll {
		total.Add(-n)
		return 0
	}
	var read bytes.Buffer
	rest := io.Reader(r.Body) // an outer handler may have made it longer than n
	if _, err := read.ReadFrom(io.LimitReader(r.Body, n+1)); err != nil {
		rest = brokenReader{err}
	}
	r.Body = prereadBody{io.MultiReader(&read, rest), r.Body}
	return n
}

type prereadBody struct {
	io.Reader
	io.Closer
}

type brokenReader struct{ err error }

func (r brokenReader) Read([]byte) (int, error) { return 0, r.err }
