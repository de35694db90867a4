package queue

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flyball-go/flyball/internal/output"
	"github.com/flyball-go/flyball/internal/queue/store"
)

// collect moves out into r. If it does not fit it goes to files, and the job fails.
func (w *worker) collect(seq uint64, out *output.Job, r *store.Result) error {
	size, room := out.Held(), w.queue.Room()
	if size <= int64(room) {
		var stdout, stderr bytes.Buffer
		err := errors.Join(out.Take(output.Stdout, &stdout), out.Take(output.Stderr, &stderr))
		r.Stdout, r.Stderr = stdout.Bytes(), stderr.Bytes()
		return err
	}
	dir, err := os.MkdirTemp(w.keep, fmt.Sprintf("flyball-%s-%d-", w.queue.Name, seq))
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
	r.Problem = fmt.Sprintf("it exited with %d, but its output of %d bytes is past the %d that the server's payload limit leaves; its worker has kept it in %.400s",
		r.Code, size, room, dir)
	r.Code = exitError
	w.say("job %d: %s", seq, r.Problem)
	return nil
}
