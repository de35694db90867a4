// Package lines reads text as people save it, a line at a time.
package lines

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxLength is the most bytes in a line.
const MaxLength = 64 << 20

// Read yields r's lines without their LF or CRLF, or their CR if r has no LF. It
// drops a byte-order mark, and decodes UTF-16 that has one; other bytes pass as they
// are. An error ends it.
func Read(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in := decode(bufio.NewReaderSize(r, 64<<10))
		var long []byte
		for number := 1; ; number++ {
			line, err := in.ReadSlice('\n')
			for long = long[:0]; errors.Is(err, bufio.ErrBufferFull) && len(long) <= MaxLength; {
				long = append(long, line...)
				line, err = in.ReadSlice('\n')
			}
			if len(long) > 0 {
				long = append(long, line...)
				line = long
			}
			text := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			if len(text) > MaxLength {
				err = fmt.Errorf("it is longer than %d MiB", MaxLength>>20)
			}
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				yield("", fmt.Errorf("line %d: %w", number, err))
				return
			case number == 1 && err != nil && bytes.ContainsRune(text, '\r'): // there is no LF at all
				strings.SplitSeq(string(text), "\r")(func(part string) bool { return yield(part, nil) })
				return
			case len(line) == 0, !yield(string(text), nil), err != nil:
				return
			}
		}
	}
}

// decode strips a byte-order mark, and returns a reader of UTF-8 if it was UTF-16's.
func decode(in *bufio.Reader) *bufio.Reader {
	for _, m := range []struct {
		mark  string
		order binary.ByteOrder
	}{{"\xef\xbb\xbf", nil}, {"\xff\xfe", binary.LittleEndian}, {"\xfe\xff", binary.BigEndian}} {
		// One byte at a time, so that a short first line is not kept waiting.
		for n := 1; n <= len(m.mark); n++ {
			head, err := in.Peek(n)
			if err != nil { // Peek reports an error only once
				return bufio.NewReader(io.MultiReader(bytes.NewReader(head), failing{err}))
			}
			if string(head) != m.mark[:n] {
				break
			}
			if n < len(m.mark) {
				continue
			}
			_, _ = in.Discard(n) // they are in the buffer
			if m.order == nil {
				return in
			}
			return bufio.NewReader(&wide{in: in, order: m.order})
		}
	}
	return in
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// wide turns UTF-16 into UTF-8.
type wide struct {
	in    *bufio.Reader
	order binary.ByteOrder
	text  []byte // decoded and not yet read
}

var errUTF16 = errors.New("it is not valid UTF-16, though the text is marked as that")

func (w *wide) Read(p []byte) (int, error) {
	if len(w.text) == 0 {
		r, err := w.unit()
		if err == nil && utf16.IsSurrogate(r) {
			var low rune
			low, err = w.unit()
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError && (err == nil || errors.Is(err, io.EOF)) {
				err = errUTF16
			}
		}
		if err != nil {
			return 0, err
		}
		w.text = utf8.AppendRune(w.text, r)
	}
	n := copy(p, w.text)
	w.text = append(w.text[:0], w.text[n:]...)
	return n, nil
}

func (w *wide) unit() (rune, error) {
	b, err := w.in.Peek(2)
	switch {
	case len(b) == 1 && errors.Is(err, io.EOF):
		return 0, errUTF16
	case err != nil:
		return 0, err
	}
	_, _ = w.in.Discard(2) // they are in the buffer
	return rune(w.order.Uint16(b)), nil
}
