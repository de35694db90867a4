package inputs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"sync"
)

// readSize is the least that is asked of a stream when the size of a block is not
// known. More spares system calls, and reads further ahead of the jobs.
const readSize = 64 << 10

// Blocks says how to cut a stream or a file into whole records, byte for byte.
type Blocks struct {
	Records Records
	Size    func(read int64) int64 // the bytes in a block, given those before it
	Count   int                    // if set, the records in a block of a stream, whatever their size

	SkipFirst bool // drop the first line
	Header    int  // lines at the start, which begin every block
	CSV       bool // a line break in a quoted cell ends no line of the header
}

// A Block is a piece of the input for one job. Its bytes are the header, and
// then either Data or Part.
type Block struct {
	Header, Data []byte
	Part         *Part
}

// Read yields the blocks of r, which are the caller's to keep. Each has as many
// records as fit in its size, and at least one. An error ends it.
func (b Blocks) Read(r io.Reader) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		c := cutter{in: r}
		header := b.readHeader(&c)
		for !c.failed() {
			var end int
			if b.Count > 0 {
				end = c.records(b.Records, b.Count)
			} else {
				end = c.fitting(b.Records, int(min(b.Size(c.taken), math.MaxInt)))
			}
			if end == 0 || !yield(Block{Header: header, Data: c.take(end)}, nil) {
				break
			}
		}
		if c.failed() {
			yield(Block{}, c.err)
		}
	}
}

func (b Blocks) readHeader(c *cutter) []byte {
	if b.SkipFirst {
		c.takeLines(1, b.CSV)
	}
	return c.takeLines(b.Header, b.CSV)
}

var errLoneCR = errors.New("the input's lines end with CR alone, so its first line would be all of it: change them, with tr '\\r' '\\n' for example")

// takeLines takes the lines above the records.
func (c *cutter) takeLines(n int, csv bool) []byte {
	lines := c.take(c.records(Lines(1, csv), n))
	if !bytes.Contains(lines, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(lines, []byte("\r")), []byte("\r")) {
		c.err = errLoneCR
	}
	return lines
}

// A cutter reads a stream ahead, to find where to cut it.
type cutter struct {
	in    io.Reader
	ahead []byte
	taken int64
	lines int
	err   error
}

func (c *cutter) failed() bool { return c.err != nil && !errors.Is(c.err, io.EOF) }

// records returns the size of the next n records, or of all that are left.
func (c *cutter) records(r Records, n int) (end int) {
	for n > 0 {
		if next := r.first(c.ahead[end:]); next > 0 {
			if string(c.ahead[end:end+next]) != "\ufeff" { // a byte-order mark goes with the record after it
				n--
			}
			end += next
			continue
		}
		partial := len(c.ahead) - end
		if partial > r.limit() {
			line := c.lines + bytes.Count(c.ahead[:end], newline) + 1
			c.err = fmt.Errorf("line %d: it is longer than %d MiB, or begins a record that is", line, r.limit()>>20)
		}
		switch {
		case c.failed():
			return 0
		case c.err != nil:
			return len(c.ahead)
		case partial < readSize: // a job need not wait for more than its own records
			c.read(len(c.ahead)+1, len(c.ahead)+readSize)
		default: // a long record is searched only when it has doubled
			goal := end + min(2*partial, r.limit()+1)
			c.read(goal, goal)
		}
	}
	return end
}

// fitting returns the size of the records that fit in size bytes, or else of the next one.
func (c *cutter) fitting(r Records, size int) int {
	c.read(size, size)
	_, grouped := r.(several)
	switch {
	case c.failed():
		return 0
	case len(c.ahead) < size && !grouped: // in parallel, the lines that make no whole record are a block of their own
		return len(c.ahead)
	}
	if end := r.last(c.ahead[:min(size, len(c.ahead))]); end > 0 {
		return end
	}
	return c.records(r, 1)
}

// read reads until at least least bytes are ahead, and no further than most.
func (c *cutter) read(least, most int) {
	const step = 16 << 20 // a huge size may never be needed
	for len(c.ahead) < least && c.err == nil {
		if len(c.ahead) == cap(c.ahead) || cap(c.ahead) < min(least, step) {
			c.ahead = grow(c.ahead, min(most-len(c.ahead), max(len(c.ahead), step)))
		}
		var n int
		n, c.err = c.in.Read(c.ahead[len(c.ahead):min(cap(c.ahead), most)])
		c.ahead = c.ahead[:len(c.ahead)+n]
	}
}

// spare holds the memory of blocks that are done with. Fresh pages cost more than the copying does.
var spare sync.Pool

// Recycle lets a later block have the memory of data, which is that of one that is no longer used.
func Recycle(data []byte) {
	if cap(data) > readSize {
		spare.Put(&data)
	}
}

func grow(text []byte, room int) []byte {
	if used, ok := spare.Get().(*[]byte); ok && cap(*used) >= len(text)+room {
		return append((*used)[:0], text...)
	}
	return slices.Grow(text, room)
}

// take returns the next n bytes. A small piece is copied, so that it holds no large buffer.
func (c *cutter) take(n int) []byte {
	data := c.ahead[:n]
	if n < cap(c.ahead)/2 || n < readSize {
		data, c.ahead = slices.Clone(data), c.ahead[n:]
	} else {
		c.ahead = slices.Clone(c.ahead[n:])
	}
	c.taken += int64(n)
	c.lines += bytes.Count(data, newline)
	return data
}
