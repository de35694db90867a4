package flyball

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// FromLines returns a source of r's lines, without their LF or CRLF. It drops a
// UTF-8 byte-order mark, and keeps blank lines and all other bytes: wrap r in a
// decoder for UTF-16. A line over 64 MiB, like a failed read, ends it with an error
// that gives the line's number. It can't interrupt a Read: close r for that.
func FromLines(r io.Reader) Source[string] {
	if r == nil {
		return failed[string](errors.New("flyball.FromLines: r is a nil reader"))
	}
	return FromSeq2(func(yield func(string, error) bool) {
		in := newLineScanner(r)
		number := 1
		for ; in.Scan(); number++ {
			line := in.Text()
			if number == 1 {
				line = strings.TrimPrefix(line, "\ufeff")
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := in.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield("", fmt.Errorf("line %d: it is longer than %d MiB", number, maxLine>>20))
		} else if err != nil {
			yield("", fmt.Errorf("line %d: %w", number, err))
		}
	})
}

// maxLine is the most bytes in a line. More lets a file that has no lines take more
// memory before it is refused.
const maxLine = 64 << 20

func newLineScanner(r io.Reader) *bufio.Scanner {
	in := bufio.NewScanner(r)
	in.Buffer(make([]byte, 64<<10), maxLine+len("\r\n"))
	searched := 0 // so that a long line which comes in small reads is searched once
	in.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		ended := atEOF && in.Err() == nil // what a failed read cut short is no line
		if !ended && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	return in
}
