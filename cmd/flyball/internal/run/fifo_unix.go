//go:build unix

package run

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
)

// fifoPeriod is the longest wait between looks for a reader. Longer keeps a job waiting in its open.
const fifoPeriod = 20 * time.Millisecond

// serveFIFO makes a named pipe at path, and feeds the first to open it, until stop is called.
func serveFIFO(ctx context.Context, path string, feed shell.Feed) (stop func() error, err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	ctx, cancel := context.WithCancel(ctx)
	fed := make(chan error, 1)
	go func() {
		w, err := awaitReader(ctx, path)
		if w != nil {
			context.AfterFunc(ctx, func() { _ = w.Close() })
			err = feed(ctx, w)
			_ = w.Close()
		}
		fed <- err
	}()
	return func() error {
		cancel()
		return <-fed
	}, nil
}

// awaitReader returns no file if ctx ends first. It looks now and then, as an
// open that waits could not be called off for a job that never reads.
func awaitReader(ctx context.Context, path string) (*os.File, error) {
	for wait := time.Millisecond; ; wait = min(2*wait, fifoPeriod) {
		fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, unix.ENXIO) && !errors.Is(err, unix.EMFILE) && !errors.Is(err, unix.ENOENT) {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, nil
		}
	}
}
