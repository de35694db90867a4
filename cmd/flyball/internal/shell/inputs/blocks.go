package inputs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// Blocks says how to cut a stream into whole lines, byte for byte.
type Blocks struct {
	Size   int  // the most bytes in a block, unless one line has more
	Lines  int  // if set, the lines in a block, whatever their size
	Header bool // put the first line at the start of every block
	CSV    bool // a line break in a quoted cell ends no line
}

// Read yields the blocks of r, which are the caller's to keep. An error ends it.
func (b Blocks) Read(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		c := cutter{in: bufio.NewReaderSize(r, 64<<10), csv: b.CSV}
		var header []byte
		if b.Header {
			header = c.line(nil)
		}
		for c.err == nil || len(c.rest) > 0 {
			block := slices.Clone(header)
			if b.Lines == 0 {
				block = c.fill(block, b.Size)
			}
			for n := 0; n < b.Lines && c.err == nil; n++ {
				block = c.line(block)
			}
			if c.failed() || len(block) > len(header) && !yield(block, nil) {
				break
			}
		}
		if c.failed() {
			yield(nil, fmt.Errorf("line %d: %w", c.lines+1, c.err))
		}
	}
}

var newline = []byte("\n")

type cutter struct {
	in    *bufio.Reader
	csv   bool
	rest  []byte // the start of a line that did not fit
	lines int
	err   error
}

func (c *cutter) failed() bool { return c.err != nil && !errors.Is(c.err, io.EOF) }

// line appends the next line to block.
func (c *cutter) line(block []byte) []byte {
	start, cells := len(block), quoting{}
	block, c.rest = append(block, c.rest...), nil
	for scanned := start; ; scanned = len(block) {
		piece, err := c.in.ReadSlice('\n')
		block = append(block, piece...)
		if c.csv {
			cells.scan(block[scanned:])
		}
		switch {
		case len(block)-start > maxLength+1:
			c.lines -= bytes.Count(block[start:len(block)-len(piece)], newline) // name the line where it began
			c.err = errTooLong
			return block
		case err == nil:
			c.lines++
			if !cells.open {
				return block
			}
		case !errors.Is(err, bufio.ErrBufferFull):
			c.err = err
			return block
		}
	}
}

// fill appends the lines that fit in size bytes to block, and at least one.
func (c *cutter) fill(block []byte, size int) []byte {
	start := len(block)
	block, c.rest = append(block, c.rest...), nil
	for len(block)-start < size && c.err == nil {
		missing := size - (len(block) - start)
		block = slices.Grow(block, min(missing, max(len(block), 1<<20))) // a huge size may never be needed
		var n int
		n, c.err = c.in.Read(block[len(block):min(cap(block), len(block)+missing)])
		block = block[:len(block)+n]
	}
	c.lines += bytes.Count(block[start:], newline)
	if c.err != nil {
		return block
	}
	end := start + c.wholeLines(block[start:])
	block, c.rest = block[:end], slices.Clone(block[end:])
	if end == start {
		return c.line(block)
	}
	return block
}

// wholeLines returns how many bytes of text, which begins a line, are whole lines.
func (c *cutter) wholeLines(text []byte) int {
	if c.csv {
		return new(quoting).scan(text)
	}
	return bytes.LastIndexByte(text, '\n') + 1
}

// A quoting follows the quotes of CSV, whatever its separator. Package csv would
// not do, as the bytes must pass unchanged and need not be valid.
type quoting struct {
	open bool // within a quoted cell
	last byte
}

// scan reads on through text, and returns the end of the last row in it, or 0.
func (q *quoting) scan(text []byte) (end int) {
	for i, c := range text {
		switch {
		case c == '"' && (q.open || !alphanumeric(q.last)): // that of 5" disk opens nothing
			q.open = !q.open
		case c == '\n' && !q.open:
			end = i + 1
		}
		q.last = c
	}
	return end
}

func alphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
