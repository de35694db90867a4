package joblog

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Failed returns the jobs whose last entry in the log at path is a failure, by
// number. Only their Seq, Sent, Command and Work are set.
func Failed(path string) ([]Entry, error) {
	f, whole, err := openWhole(path)
	if f == nil {
		if err == nil {
			err = fmt.Errorf("%s: there is no such job log", path)
		}
		return nil, err
	}
	defer f.Close()
	if r, ok := unfinished(f, whole); ok && !r.succeeded { // its command may be cut short, and no list of inputs will bring it back
		return nil, fmt.Errorf("%s: the line of job %d has no end: add a line break if its command is whole, or else use --resume-failed", path, r.seq)
	}
	failed := map[int]Entry{}
	err = scan(f, whole, func(line []byte) {
		r, ok := parse(strings.TrimPrefix(string(line), "\ufeff"))
		if ok && r.succeeded {
			delete(failed, r.seq)
		} else if ok {
			failed[r.seq] = Entry{Seq: r.seq, Sent: int64(r.sent), Command: strings.ReplaceAll(r.command, "\x00", "\n"), Work: r.work}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return slices.SortedFunc(maps.Values(failed), func(a, b Entry) int { return a.Seq - b.Seq }), nil
}

// unfinished returns the entry that follows the whole lines of a log, if there is one.
func unfinished(f io.ReaderAt, whole int64) (row, bool) {
	line, _ := io.ReadAll(io.NewSectionReader(f, whole, maxLine)) // it has just been read, to find whole
	return parse(string(line))
}
