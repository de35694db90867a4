//go:build !linux

package output

import "os"

// A readEnd is read only by a goroutine.
type readEnd struct{ f *os.File }

func pipe() (readEnd, *os.File, error) {
	r, w, err := os.Pipe()
	return readEnd{r}, w, err
}

func (r readEnd) file() *os.File         { return r.f }
func (readEnd) finish(func([]byte)) bool { return false }
