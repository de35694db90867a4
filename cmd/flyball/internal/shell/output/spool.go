package output

import (
	"fmt"
	"sync"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/scratch"
)

// blockSize is the most that a buffer keeps in memory. More spares the disk, and
// costs as much memory twice over for each running job.
const blockSize = 64 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// A spool is the one file to which all buffers spill, so that waiting jobs hold
// no descriptors. Its blocks are reused once they have been printed.
type spool struct {
	file *scratch.File
	err  error // why there is no file, which matters only if one is needed

	mu   sync.Mutex
	size int64
	free []int64
}

type extent struct {
	at   int64
	size int
}

func (s *spool) store(p []byte) (extent, error) {
	s.mu.Lock()
	at := s.size
	if last := len(s.free) - 1; last >= 0 {
		at, s.free = s.free[last], s.free[:last]
	} else {
		s.size += blockSize
	}
	s.mu.Unlock()
	err := s.err
	if err == nil {
		_, err = s.file.WriteAt(p, at)
	}
	if err != nil {
		return extent{}, fmt.Errorf("holding output on disk (TMPDIR says where): %w", err)
	}
	return extent{at, len(p)}, nil
}

// used returns the bytes of disk that hold output.
func (s *spool) used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size - int64(len(s.free))*blockSize
}

func (s *spool) release(extents []extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range extents {
		s.free = append(s.free, e.at)
	}
}

// A buffer holds bytes: the latest in memory, and the rest in a spool.
type buffer struct {
	spool   *spool
	spilled []extent
	tail    []byte
}

func (b *buffer) write(p []byte) error {
	for len(b.tail)+len(p) > blockSize {
		n := blockSize - len(b.tail)
		b.tail, p = append(b.tail, p[:n]...), p[n:]
		if err := b.spill(); err != nil {
			return err
		}
	}
	b.tail = append(b.tail, p...)
	return nil
}

func (b *buffer) spill() error {
	e, err := b.spool.store(b.tail)
	if err == nil {
		b.spilled, b.tail = append(b.spilled, e), b.tail[:0]
	}
	return err
}

func (b *buffer) empty() bool { return len(b.spilled) == 0 && len(b.tail) == 0 }

// drain passes all of b to emit, in pieces, and empties it.
func (b *buffer) drain(emit func([]byte) error) error {
	defer b.reset()
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for _, e := range b.spilled {
		if _, err := b.spool.file.ReadAt(block[:e.size], e.at); err != nil {
			return err
		}
		if err := emit(block[:e.size]); err != nil {
			return err
		}
	}
	if len(b.tail) == 0 {
		return nil
	}
	return emit(b.tail)
}

func (b *buffer) reset() {
	b.spool.release(b.spilled)
	b.spilled, b.tail = nil, b.tail[:0]
}
