package joblog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/internal/lines"
)

// A Set holds the numbers of jobs, a bit each. It is in pages, so that one huge
// number costs no more than a small one.
type Set map[int]*[pageBits / 64]uint64

const pageBits = 1024

func (s Set) add(seq int) {
	if s[seq/pageBits] == nil {
		s[seq/pageBits] = new([pageBits / 64]uint64)
	}
	s[seq/pageBits][seq%pageBits/64] |= 1 << (seq % 64)
}

// Has reports whether seq is in s.
func (s Set) Has(seq int) bool {
	page := s[seq/pageBits]
	return page != nil && page[seq%pageBits/64]&(1<<(seq%64)) != 0
}

// Done returns the jobs in the log at path, or only those that have succeeded.
// A log that does not exist has none. A torn line counts for nothing.
func Done(path string, onlySucceeded bool) (Set, error) {
	done := Set{}
	f, whole, err := openWhole(path)
	if f == nil {
		return done, err
	}
	defer f.Close()
	for line, err := range lines.Read(io.NewSectionReader(f, 0, whole)) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if seq, succeeded, ok := parse(line); ok && (succeeded || !onlySucceeded) {
			done.add(seq)
		}
	}
	return done, nil
}

// parse reads an entry. It checks every field, since parallel writes its next
// entry straight after a torn one.
func parse(line string) (seq int, succeeded, ok bool) {
	fields := strings.SplitN(line, "\t", 9)
	if len(fields) < 9 {
		return 0, false, false
	}
	for _, field := range fields[2:8] {
		if _, err := strconv.ParseFloat(strings.TrimSpace(field), 64); err != nil {
			return 0, false, false
		}
	}
	seq, err := strconv.Atoi(fields[0])
	return seq, fields[6] == "0" && fields[7] == "0", err == nil && seq > 0
}

// openWhole opens the log at path, and returns the size of its whole lines. The
// file is nil if there is nothing to read.
func openWhole(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	whole, err := wholeLines(f, info.Size())
	if err != nil {
		_ = f.Close() // it was only read
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	return f, whole, nil
}

func wholeLines(f io.ReaderAt, size int64) (int64, error) {
	buf := make([]byte, 4096)
	n, err := f.ReadAt(buf, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if err := check(string(buf[:n])); err != nil {
		return 0, err
	}
	for size > 0 {
		piece := buf[:min(size, int64(len(buf)))]
		size -= int64(len(piece))
		if _, err := f.ReadAt(piece, size); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(piece, '\n'); i >= 0 {
			return size + int64(i) + 1, nil
		}
	}
	return 0, nil
}

// check keeps a mistyped name from damaging another file, given its first bytes.
func check(head string) error {
	if strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff") {
		return errors.New("a job log in UTF-16 can't be added to: save it as UTF-8")
	}
	first, _, _ := strings.Cut(strings.TrimLeft(head, "\ufeff\r\n"), "\n")
	if _, _, entry := parse(first); !entry && !strings.HasPrefix(header, strings.TrimRight(first, " \t\r")) {
		return errors.New("it is not a job log: its first line is neither the header nor a job, in columns parted by tabs")
	}
	return nil
}
