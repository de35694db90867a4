// Package joblog writes GNU parallel's log of jobs, and reads it to resume a run.
package joblog

import (
	"fmt"
	"os"
	"strings"
	"time"
)

const header = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n"

// An Entry is a job that has ended.
type Entry struct {
	Seq            int
	Began          time.Time
	Took           time.Duration
	Sent, Received int64 // bytes of standard input and output
	Code, Signal   int
	Command        string
}

// A Log is open for writing. It is safe for concurrent use.
type Log struct{ file *os.File }

// Open opens the log at path, which is standard output if it is "-". It empties
// the log, unless keep is set: then it drops only a torn last line.
func Open(path string, keep bool) (*Log, error) {
	if path == "-" {
		_, err := os.Stdout.WriteString(header)
		return &Log{os.Stdout}, err
	}
	flags, size := os.O_TRUNC, int64(0)
	if keep {
		var err error
		if size, err = mend(path); err != nil {
			return nil, err
		}
		flags = 0
	}
	f, err := os.OpenFile(path, flags|os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		if _, err := f.WriteString(header); err != nil {
			_ = f.Close() // the first error says more
			return nil, err
		}
	}
	return &Log{f}, nil
}

// mend cuts a torn last line off the log at path, and returns its size.
func mend(path string) (int64, error) {
	f, whole, err := openWhole(path)
	if f == nil {
		return 0, err
	}
	defer f.Close()
	return whole, os.Truncate(path, whole)
}

// Write adds e in one write, so that only a crash of the machine or a full disk
// can tear it. A newline in the command becomes a NUL, as in parallel's logs.
func (l *Log) Write(e Entry) error {
	_, err := fmt.Fprintf(l.file, "%d\t:\t%.3f\t%10.3f\t%d\t%d\t%d\t%d\t%s\n",
		e.Seq, float64(e.Began.UnixMilli())/1000, e.Took.Seconds(), e.Sent, e.Received, e.Code, e.Signal,
		strings.ReplaceAll(e.Command, "\n", "\x00"))
	return err
}

// Close closes the log.
func (l *Log) Close() error {
	if l.file == os.Stdout {
		return nil
	}
	return l.file.Close()
}
