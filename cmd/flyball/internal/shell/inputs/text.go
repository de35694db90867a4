package inputs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLength is the most bytes in a line or a row. More lets a file that is no
// list take more memory before it is refused.
const maxLength = 64 << 20

var (
	errTooLong = fmt.Errorf("it is longer than %d MiB", maxLength>>20)
	errOnlyCR  = errors.New(`it holds a CR and ends with no LF: if CR ends the lines, give -d '\r'`)
)

// Decode returns r without a byte-order mark, and as UTF-8 if the mark was UTF-16's.
// Other bytes pass unchanged.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, &eager{Transformer: unicode.BOMOverride(transform.Nop)})
}

// lines yields the lines of r as text.
func lines(r io.Reader) iter.Seq2[string, error] {
	return scan(Decode(r), "line", []byte("\n"), func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		if atEOF && n > 0 && data[n-1] != '\n' && bytes.IndexByte(line, '\r') >= 0 {
			return 0, nil, errOnlyCR // or a whole list would pass for one input
		}
		return n, line, err
	})
}

// eager lets a first line such as "1\n" start its job at once. BOMOverride would
// wait for a third byte.
type eager struct {
	transform.Transformer
	begun bool
}

func (e *eager) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	shortLine := !e.begun && len(src) < 3 && bytes.HasSuffix(src, []byte("\n"))
	nDst, nSrc, err = e.Transformer.Transform(dst, src, atEOF || shortLine)
	e.begun = e.begun || nSrc > 0
	return nDst, nSrc, err
}

// delimited yields the records of r byte for byte.
func delimited(r io.Reader, delimiter []byte) iter.Seq2[string, error] {
	return scan(r, "input", delimiter, func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(data, delimiter); i >= 0 {
			return i + len(delimiter), data[:i], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
}

// scan yields what split finds in r, up to each end. An error ends it, and
// gives the noun and number of what was being read.
func scan(r io.Reader, noun string, end []byte, split bufio.SplitFunc) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in := bufio.NewScanner(r)
		in.Buffer(nil, maxLength+len("\r")+len(end))
		searched := 0 // so that a long line which comes in small reads is searched once
		in.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			fresh := data[max(0, searched-len(end)):]
			ended := atEOF && in.Err() == nil // what a failed read cut short is no input
			if !ended && !bytes.Contains(fresh, end) {
				searched = len(data)
				return 0, nil, nil
			}
			searched = 0
			return split(data, atEOF)
		})
		number := 1
		for ; in.Scan(); number++ {
			if !yield(in.Text(), nil) {
				return
			}
		}
		err := in.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = errTooLong
		}
		if err != nil {
			yield("", fmt.Errorf("%s %d: %w", noun, number, err))
		}
	}
}
