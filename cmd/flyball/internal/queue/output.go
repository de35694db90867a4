package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// defaultMaxOutput keeps one runaway job from filling the disk of everyone's server.
const defaultMaxOutput = 1 << 30

// collect moves out into r, or into parts that r names.
func (w *worker) collect(ctx context.Context, id store.ID, out *output.Job, r *store.Result) (err error) {
	switch size := out.Held(); {
	case size > int64(w.maxOutput):
		return w.keepHere(id.Number, out, r)
	case size > int64(w.queue.PartSize()):
		r.Parts, err = w.queue.StoreParts(ctx, id,
			func(to io.Writer) error { return out.Take(output.Stdout, to) },
			func(to io.Writer) error { return out.Take(output.Stderr, to) })
		return err
	}
	var stdout, stderr bytes.Buffer
	err = errors.Join(out.Take(output.Stdout, &stdout), out.Take(output.Stderr, &stderr))
	r.Stdout, r.Stderr = stdout.Bytes(), stderr.Bytes()
	return err
}

// keepHere moves out to files on this machine, and fails the job.
func (w *worker) keepHere(number uint64, out *output.Job, r *store.Result) error {
	size := out.Held()
	dir, err := os.MkdirTemp(w.keep, fmt.Sprintf("flyball-%s-%d-", w.queue.Name, number))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	for stream, name := range map[output.Stream]string{output.Stdout: "stdout", output.Stderr: "stderr"} {
		f, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(out.Take(stream, f), f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	r.Problem = fmt.Sprintf("it exited with %d, but its output of %d bytes is past the --max-output of %d; its worker has kept it in %.400s",
		r.Code, size, int64(w.maxOutput), dir)
	r.Code = exit.Trouble
	w.say("job %d: %s", number, r.Problem)
	return nil
}
