// Package joblog writes GNU parallel's log of jobs, and reads it to resume a run.
//
// Two things set our entries apart, and parallel reads them all the same. Their
// Starttime has six decimals, where parallel and the first release write three.
// And if the command does not tell what work was done, a tenth column does.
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
	Work           []ID // what it did, which is logged only if Command does not tell
}

// A Log is open for writing. It is safe for concurrent use.
type Log struct{ file *os.File }

// Open opens the log at path, which is standard output if it is "-". It empties
// the log, unless keep is set: then it drops only a torn last line. It refuses
// a file that is not a log.
func Open(path string, keep bool) (*Log, error) {
	if path == "-" {
		_, err := os.Stdout.WriteString(header)
		return &Log{os.Stdout}, err
	}
	size, err := trim(path, keep)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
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

// trim cuts the log at path to its whole lines or to nothing, and returns its size.
func trim(path string, keep bool) (int64, error) {
	f, whole, err := openWhole(path)
	if f == nil {
		return 0, err
	}
	defer f.Close()
	if !keep {
		whole = 0
	}
	return whole, os.Truncate(path, whole)
}

// Write adds e in one write, so that only a crash of the machine or a full disk
// can tear it. A newline in the command becomes a NUL, as in parallel's logs.
func (l *Log) Write(e Entry) error {
	command := strings.ReplaceAll(e.Command, "\n", "\x00")
	if len(e.Work) > 1 || len(e.Work) == 1 && e.Work[0] != Summary(command, int(e.Sent)) {
		command += formatWork(e.Work)
	}
	_, err := fmt.Fprintf(l.file, "%d\t:\t%.6f\t%10.3f\t%d\t%d\t%d\t%d\t%s\n",
		e.Seq, float64(e.Began.UnixMicro())/1e6, e.Took.Seconds(), e.Sent, e.Received, e.Code, e.Signal, command)
	return err
}

// Close closes the log.
func (l *Log) Close() error {
	if l.file == os.Stdout {
		return nil
	}
	return l.file.Close()
}
