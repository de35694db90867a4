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
	if _, ok := unwrapTo[http.Hijacker](w.ResponseWriter); ok {
		return hijacker{w}
	}
	return w
}

// unwrapTo returns the outermost T among w and the writers that it wraps.
func unwrapTo[T any](w http.ResponseWriter) (T, bool) {
	for {
		found, ok := w.(T)
		outer, wraps := w.(interface{ Unwrap() http.ResponseWriter })
		if ok || !wraps {
			return found, ok
		}
		w = outer.Unwrap()
	}
}

// CloseNotify is for frameworks, such as Gin, that take every writer to have it.
func (w *writer) CloseNotify() <-chan bool {
	if n, ok := unwrapTo[interface{ CloseNotify() <-chan bool }](w.ResponseWriter); ok {
		return n.CloseNotify()
	}
	return nil // no word will ever come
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
