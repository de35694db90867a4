//go:build unix

package watch

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// collect keeps at path the trace that a program writes to sink. That is a named pipe, so that a
// long run does not fill the disk.
func collect(path, sink string) (finish func() error, err error) {
	if err := unix.Mkfifo(sink, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: sink, Err: err}
	}
	// Opening either end waits for the other. The end that writes is held until the program is over.
	kept := make(chan error, 1)
	go func() {
		r, err := os.Open(sink)
		if err == nil {
			defer r.Close()
			err = keep(path, r)
			_, _ = io.Copy(io.Discard, r) // or the program would hoard the rest in memory
		}
		kept <- err
	}()
	w, err := os.OpenFile(sink, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return func() error {
		_ = w.Close()
		select {
		case err := <-kept:
			return err
		case <-time.After(10 * drainTime): // a copy of the program was left running with the same flags
			return nil
		}
	}, nil
}
