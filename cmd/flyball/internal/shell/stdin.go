package shell

import (
	"context"
	"errors"
	"os"
)

// A Feed writes a job's standard input. ctx ends, and w is closed, when the job has
// ended. A job need not read it all, so an error from w is none of the Feed's.
type Feed func(ctx context.Context, w *os.File) error

// A feeder carries a Feed to one attempt.
type feeder struct {
	feed   Feed
	r, w   *os.File
	cancel context.CancelFunc
	fed    chan error // nil until the job has started
}

func newFeeder(feed Feed) (f *feeder, err error) {
	f = &feeder{feed: feed}
	f.r, f.w, err = os.Pipe()
	return f, err
}

// start is called only once the job runs, since what a Feed takes from a stream can't be put back.
func (f *feeder) start(ctx context.Context) {
	_ = f.r.Close() // so that a write fails when the job has stopped reading
	ctx, f.cancel = context.WithCancel(ctx)
	f.fed = make(chan error, 1)
	go func() {
		err := f.feed(ctx, f.w)
		_ = f.w.Close()
		f.fed <- err
	}()
}

// stop returns the Feed's error.
func (f *feeder) stop() error {
	if f.fed == nil {
		return errors.Join(f.r.Close(), f.w.Close())
	}
	f.cancel()
	_ = f.w.Close() // it may be closed
	return <-f.fed
}
