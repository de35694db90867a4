package inputs

import (
	"fmt"
	"io"
	"iter"
	"os"
)

// A Part is a stretch of a file, which is read only when a job wants it.
type Part struct {
	File         *os.File
	Offset, Size int64
}

// OpenWhole returns all of the file name as a Part, whose File must be closed.
func OpenWhole(name string) (Part, error) {
	info, err := os.Stat(name) // first, as opening a FIFO would wait
	if err != nil {
		return Part{}, err
	}
	if !info.Mode().IsRegular() && info.Mode().Type() != os.ModeDevice {
		return Part{}, fmt.Errorf("%s is not a file that can be read in place: use --pipe", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return Part{}, err
	}
	size, err := f.Seek(0, io.SeekEnd) // a disk has no size in its Stat
	if err != nil {
		_ = f.Close() // it was not read
	}
	return Part{File: f, Size: size}, err
}

// Reader returns a reader of p alone.
func (p Part) Reader() io.Reader { return io.NewSectionReader(p.File, p.Offset, p.Size) }

// Parts yields the blocks of a whole file, and reads only where it cuts. Each ends
// with the record that takes it past its size. An error ends it.
func (b Blocks) Parts(whole Part) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		from := func(at int64) *cutter { return &cutter{in: io.NewSectionReader(whole.File, at, whole.Size-at)} }
		c := from(0)
		header := b.readHeader(c)
		for start := c.taken; start < whole.Size && !c.failed(); {
			end := start + min(b.Size(start), whole.Size-start)
			switch r := b.Records.(type) {
			case between:
				end -= int64(r.skip())
				c = from(end)
				end += int64(c.records(r, 1))
			case matched:
				c = from(end)
				end += int64(c.records(r, 2)) // ^ may take the place where the first begins for the start of a line
			default: // the end of such a record can be found only from its start
				c = from(start)
				for more := true; more && start+c.taken < end; {
					more = c.skip(r)
				}
				end = max(end, start+c.taken)
			}
			if !c.failed() && !yield(Block{Header: header, Part: &Part{whole.File, start, end - start}}, nil) {
				return
			}
			start = end
		}
		if c.failed() {
			yield(Block{}, fmt.Errorf("%s: looking for the end of a part: %w", whole.File.Name(), c.err))
		}
	}
}

// skip passes over one record, and reports whether there was one.
func (c *cutter) skip(r Records) bool {
	n := c.records(r, 1)
	c.ahead, c.taken = c.ahead[n:], c.taken+int64(n)
	return n > 0
}
