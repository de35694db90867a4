package xargs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

const whiteSpace = " \t\n\v\f\r"

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

// An item is one argument from the input.
type item struct {
	text     string
	size     int  // with a terminator, and with anything that a NUL cut off text
	endsLine bool // for -L
}

// A splitter cuts input into items.
type splitter struct {
	*config
	in      *bufio.Reader
	longest int // the size of the longest item that could fit in a command line

	buf     []byte
	line    int  // counted from 1; with a delimiter, each item is a line
	midLine bool // the last item was ended by a blank
	sawNUL  bool
}

func newSplitter(c *config, in io.Reader, longest int) *splitter {
	if !c.delimited {
		in = inputs.Decode(in)
	}
	return &splitter{config: c, in: bufio.NewReaderSize(&finalEOF{Reader: in}, 64<<10), longest: longest, line: 1}
}

// next returns the next item, or io.EOF. It must not be called after an error.
func (s *splitter) next() (item, error) {
	s.buf = s.buf[:0]
	if s.delimited {
		return s.nextDelimited()
	}
	it, err := s.nextQuoted()
	if errors.Is(err, io.EOF) && len(s.buf) > 0 {
		// GNU misses an end word that is neither terminated nor first on its line.
		it = s.item(false)
		if s.midLine || !s.isEnd(it) {
			return it, nil
		}
	}
	if err == nil && s.isEnd(it) {
		err = io.EOF
	}
	return it, err
}

func (s *splitter) isEnd(it item) bool { return s.endWord != "" && it.text == s.endWord }

func (s *splitter) nextDelimited() (item, error) {
	for {
		b, err := s.in.ReadByte()
		if err == nil && b == s.delimiter || errors.Is(err, io.EOF) && len(s.buf) > 0 {
			s.line++
			return s.item(true), nil
		}
		if err == nil {
			err = s.keep(b)
		}
		if err != nil {
			return item{}, err
		}
	}
}

// nextQuoted leaves in buf an item that the end of the input cut short.
func (s *splitter) nextQuoted() (item, error) {
	b, err := s.read()
	for err == nil && strings.IndexByte(whiteSpace, b) >= 0 {
		b, err = s.read()
	}
	for previous := byte(0); err == nil; b, err = s.read() {
		switch {
		case b == '\n':
			s.midLine = false
			return s.item(!isBlank(previous)), nil // even an escaped blank continues the line
		case isBlank(b) && s.grouping != byInsert:
			s.midLine = true
			return s.item(false), nil
		case b == '"' || b == '\'':
			err = s.keepUntil(b)
		case b == '\\':
			b, err = s.read()
			if err == nil {
				err = s.keep(b)
			}
		default:
			err = s.keep(b)
		}
		if err != nil {
			break
		}
		previous = b
	}
	return item{}, err
}

func (s *splitter) keepUntil(quote byte) error {
	for line := s.line; ; {
		b, err := s.read()
		switch {
		case b == quote:
			return nil
		case b == '\n', errors.Is(err, io.EOF) && len(s.buf) > 0:
			return fmt.Errorf(`line %d: unmatched %c (with -0 or -d '\n', quotes are ordinary)`, line, quote)
		case err == nil:
			err = s.keep(b)
		}
		if err != nil {
			return err
		}
	}
}

// read returns the next byte of text, in which CRLF is one newline.
func (s *splitter) read() (byte, error) {
	b, err := s.in.ReadByte()
	if b == '\r' {
		if next, _ := s.in.Peek(1); string(next) == "\n" { // an error comes again with the next read
			b, err = s.in.ReadByte()
		}
	}
	if b == '\n' {
		s.line++
	}
	return b, err
}

func (s *splitter) keep(b byte) error {
	if b == 0 && !s.delimited && !s.sawNUL {
		s.sawNUL = true
		s.warn("warning: line %d: a NUL cuts an item short (if NULs separate the items, give -0)", s.line)
	}
	s.buf = append(s.buf, b)
	if len(s.buf) >= s.longest {
		return fmt.Errorf("line %d: an item is too long for a command line of %d bytes (see -s)", s.line, s.size)
	}
	return nil
}

func (s *splitter) item(endsLine bool) item {
	text, _, _ := bytes.Cut(s.buf, []byte{0})
	return item{string(text), len(s.buf) + 1, endsLine}
}

// A finalEOF keeps a terminal from being read again after Ctrl-D.
type finalEOF struct {
	io.Reader
	err error
}

func (r *finalEOF) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(p)
	}
	return n, r.err
}
