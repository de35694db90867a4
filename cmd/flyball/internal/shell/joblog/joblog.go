// Package joblog writes GNU parallel's log of jobs, and reads it to resume a run.
//
// Two things set our entries apart, and parallel reads them all the same. Their
// Starttime has six decimals, where parallel and the first release write three.
// And if the command does not tell what work was done, a tenth column does.
package joblog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

// streams are not opened anew: where one is a file, the log and the jobs' output
// would each have their own offset in it, and overwrite each other.
var streams = map[string]*os.File{"-": os.Stdout, "/dev/stdout": os.Stdout, "/dev/stderr": os.Stderr}

// Open opens the log at path, which is standard output if it is "-". It backs up and
// empties the log, unless keep is set: then it drops only a torn last line. It refuses
// a file that is not a log.
func Open(path string, keep bool) (*Log, error) {
	if stream := streams[path]; stream != nil {
		_, err := stream.WriteString(header)
		return &Log{stream}, err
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
	if keep {
		return whole, os.Truncate(path, whole)
	}
	if whole > int64(len(header)) {
		if err := backUp(f, whole); err != nil {
			return 0, fmt.Errorf("keeping a copy of the earlier job log: %w", err)
		}
	}
	return 0, os.Truncate(path, 0)
}

// backUp copies a log to its name with a ~, so that a forgotten --resume does not lose
// the only record of what is done. It is not renamed, as others may have it open.
func backUp(log *os.File, size int64) error {
	path, err := filepath.EvalSymlinks(log.Name())
	if err != nil {
		return err
	}
	info, err := log.Stat()
	if err != nil {
		return err
	}
	path += "~"
	older, _, err := openWhole(path) // which refuses a file that is no log
	if err != nil {
		return err
	}
	_ = older.Close() // it may be nil
	backup, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.CopyN(backup, log, size)
	return errors.Join(err, backup.Close())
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
	if l.file == os.Stdout || l.file == os.Stderr {
		return nil
	}
	return l.file.Close()
}
