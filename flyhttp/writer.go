package flyhttp

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// A writer notes a response's status, and gives up its slot if it becomes a stream.
type writer struct {
	http.ResponseWriter
	done   func(error)
	status int
}

// release counts no status as a refusal: one client's 429 is not the server's load.
func (w *writer) release() {
	if w.status >= http.StatusInternalServerError {
		w.done(errFailed)
	} else {
		w.done(nil)
	}
}

// withHijack returns w as a Hijacker only if it wraps one, since handlers ask that
// to choose a protocol.
func (w *writer) withHijack() http.ResponseWriter {
	for inner := w.ResponseWriter; ; {
		switch v := inner.(type) {
		case http.Hijacker:
			return hijacker{w}
		case interface{ Unwrap() http.ResponseWriter }:
			inner = v.Unwrap()
		default:
			return w
		}
	}
}

// Unwrap serves [http.ResponseController].
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *writer) WriteHeader(status int) {
	if w.status < http.StatusOK {
		w.status = status
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *writer) Flush() { _ = w.FlushError() } // a Flusher has no way to say

func (w *writer) FlushError() error {
	w.release()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// ReadFrom keeps sendfile.
func (w *writer) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.ResponseWriter, r) }

func (w *writer) WriteString(s string) (int, error) { return io.WriteString(w.ResponseWriter, s) }

func (w *writer) Push(target string, opts *http.PushOptions) error {
	if p, ok := w.ResponseWriter.(http.Pusher); ok {
		return p.Push(target, opts)
	}
	return http.ErrNotSupported
}

type hijacker struct{ *writer }

func (w hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.release()
	return http.NewResponseController(w.ResponseWriter).Hijack()
}
