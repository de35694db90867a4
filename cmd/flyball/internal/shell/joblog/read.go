package joblog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// maxLine is far above the longest command that an OS runs. More lets a damaged
// log take more memory.
const maxLine = 256 << 20

// Read returns the jobs in the log at path, or only those that have succeeded.
// A log that does not exist has none. A torn line counts for nothing.
func Read(path string, onlySucceeded bool) (*Done, error) {
	done := &Done{}
	f, whole, err := openWhole(path)
	if f == nil {
		return done, err
	}
	defer f.Close()

	// Counting first spares a long log the copies of a growing slice.
	n := 0
	if err := scan(f, whole, func([]byte) { n++ }); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	done.items = make([]item, 0, n)
	err = scan(f, whole, func(line []byte) {
		if r, ok := parse(strings.TrimPrefix(string(line), "\ufeff")); ok && (r.succeeded || !onlySucceeded) {
			done.add(r)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	slices.SortFunc(done.items, item.compare)
	done.items = slices.Compact(done.items) // a job that was run again is still one job
	return done, nil
}

func scan(f io.ReaderAt, size int64, each func(line []byte)) error {
	lines := bufio.NewScanner(io.NewSectionReader(f, 0, size))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		each(lines.Bytes())
	}
	return lines.Err()
}

// A row is what resuming needs of an entry.
type row struct {
	seq       int
	succeeded bool
	foreign   bool // parallel or the first release wrote it
	work      []ID
	command   string
	sent      int
}

// parse reads an entry. It checks every field, since parallel writes its next
// entry straight after a torn one.
func parse(line string) (r row, ok bool) {
	fields := strings.SplitN(line, "\t", 9)
	if len(fields) < 9 {
		return r, false
	}
	for _, field := range fields[2:8] {
		if _, err := strconv.ParseFloat(strings.TrimSpace(field), 64); err != nil {
			return r, false
		}
	}
	seq, err := strconv.Atoi(fields[0])
	if err != nil || seq < 1 || seq > math.MaxInt32 {
		return r, false
	}
	r = row{seq: seq, succeeded: fields[6] == "0" && fields[7] == "0", work: parseWork(fields[8])}
	_, decimals, _ := strings.Cut(fields[2], ".")
	r.foreign = len(decimals) <= 3
	r.command = fields[8]
	r.sent, _ = strconv.Atoi(fields[4]) // if it is no count of bytes, there were none
	if r.work == nil {
		r.work = []ID{Summary(r.command, r.sent)}
	} else {
		r.command = r.command[:strings.LastIndex(r.command, workMark)]
	}
	return r, true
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
	head = strings.TrimLeft(head, "\ufeff\r\n")
	first, _, _ := strings.Cut(head, "\n")
	_, isEntry := parse(first)
	isHeader := strings.TrimRight(first, " \t\r")+"\n" == header
	isTornHeader := strings.HasPrefix(header, head)
	if !isEntry && !isHeader && !isTornHeader {
		return errors.New("it is not a job log, so it is left alone: its first line is neither the header nor a job, in columns parted by tabs")
	}
	return nil
}
