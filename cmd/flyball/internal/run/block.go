package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

// blockVariable names the file of --cat and --fifo in a job's environment.
const blockVariable = "PARALLEL_TMP"

// A block is what a job of --pipe is given to read. A nil block is empty.
type block struct {
	inputs.Block
	seat  *seat        // with --round-robin, where the blocks after this one come
	dealt atomic.Int64 // their bytes
}

// sent returns the bytes in b.
func (b *block) sent() int64 {
	switch {
	case b == nil:
		return 0
	case b.Part != nil:
		return int64(len(b.Header)) + b.Part.Size
	}
	return int64(len(b.Header)+len(b.Data)) + b.dealt.Load()
}

// contents returns bytes that tell b from any other block.
func (b *block) contents() [][]byte {
	if b == nil {
		return nil
	} else if b.Part == nil {
		return [][]byte{b.Header, b.Data}
	}
	hash := sha256.New()
	_, _ = io.Copy(hash, b.Part.Reader()) // what can't be read matches no part that could
	return [][]byte{b.Header, hash.Sum(nil)}
}

// release is for a block whose job has ended.
func (b *block) release() {
	if b == nil {
		return
	}
	if b.seat != nil {
		b.seat.leave()
	}
	inputs.Recycle(b.Data)
	b.Data = nil
}

// feed writes b to a job, which need not read it all.
func (b *block) feed(ctx context.Context, w *os.File) error {
	widen(w)
	err := b.writeTo(ctx, w)
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Op == "write" {
		return nil
	}
	return err
}

func (b *block) writeTo(ctx context.Context, w *os.File) error {
	if b.seat != nil {
		defer b.seat.leave()
		b.seat.take()
	}
	if _, err := w.Write(b.Header); err != nil {
		return err
	}
	if b.Part != nil {
		n, err := send(w, *b.Part)
		if err == nil && n < b.Part.Size {
			return fmt.Errorf("%s has shrunk since the run began", b.Part.File.Name())
		}
		return err
	}
	_, err := w.Write(b.Data)
	for err == nil && b.seat != nil {
		data, ok := b.seat.next(ctx)
		if !ok {
			break
		}
		b.dealt.Add(int64(len(data)))
		_, err = w.Write(data)
		inputs.Recycle(data)
	}
	return err
}

// stage puts b at a path for one attempt, in a file or else behind a named pipe.
// Call remove when that has ended.
func (b *block) stage(ctx context.Context, fifo bool) (path string, remove func() error, err error) {
	dir, err := os.MkdirTemp("", "flyball-")
	if err != nil {
		return "", nil, err
	}
	stop := func() error { return nil }
	path, err = filepath.Abs(filepath.Join(dir, "block")) // the job may run elsewhere
	if err == nil && fifo {
		stop, err = serveFIFO(ctx, path, b.feed)
	} else if err == nil {
		err = b.save(ctx, path)
	}
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	return path, func() error { return errors.Join(stop(), os.RemoveAll(dir)) }, nil
}

func (b *block) save(ctx context.Context, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(b.writeTo(ctx, f), f.Close())
}
