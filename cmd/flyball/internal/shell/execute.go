package shell

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
)

// ErrFailed is the outcome of a job whose status is not 0.
var ErrFailed = errors.New("the job failed")

// Execute runs c to its end. Its output goes to out, or to this process's own if
// that is nil, but for a stream that c has a file for. An error means that it did not start.
func Execute(ctx context.Context, slot *proc.Slot, c proc.Command, out *output.Job) (proc.Exit, error) {
	if out == nil {
		c.Stdout, c.Stderr = cmp.Or(c.Stdout, os.Stdout), cmp.Or(c.Stderr, os.Stderr)
		p, err := slot.Start(ctx, c)
		if err != nil {
			return proc.Exit{}, err
		}
		return p.Wait(), nil
	}
	capture, err := out.Capture()
	if err != nil {
		return proc.Exit{}, err
	}
	defer capture.Wait()
	stdout, stderr := capture.Files()
	c.Stdout, c.Stderr = cmp.Or(c.Stdout, stdout), cmp.Or(c.Stderr, stderr)
	p, err := slot.Start(ctx, c)
	capture.Start()
	if err != nil {
		return proc.Exit{}, err
	}
	return p.WaitFor(capture), nil
}

// Judge returns the outcome of a job that ended as e. out may be nil.
func Judge(e proc.Exit, out *output.Job) (o proc.Outcome) {
	if e.Status() != 0 {
		o.Err = ErrFailed
	}
	o.Untimed = out != nil && out.Waited() > e.Took/2 // its time is the reader's
	return o
}

// Finish returns when wait does, which is once the output of pool's jobs is printed.
// After an interrupt it waits for their processes, but not long for a reader.
func Finish(interrupt context.Context, pool *proc.Pool, printer *output.Printer, wait func()) {
	printed := make(chan struct{})
	go func() {
		wait()
		close(printed)
	}()
	select {
	case <-printed:
	case <-interrupt.Done():
		pool.AwaitExits()
		printer.Hurry(printed)
	}
}
