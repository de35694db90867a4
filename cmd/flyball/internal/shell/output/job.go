package output

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

// A Job is the output of one job, over all its attempts.
type Job struct {
	printer *Printer
	tag     string

	mu      sync.Mutex
	streams [2]stream
	live    bool // lines are printed as they come
	lost    bool // some could not be held
	waited  time.Duration
	undo    func() // see IfUnprinted

	// Under the printer's lock.
	delayed, ended bool
	oldest         bool // all before it are printed, and so is what it held
	last, insists  bool
	printed        func()
	held, behind   int64
}

// A Stream is one of a job's two.
type Stream int

// The streams, in the order that they are printed.
const (
	Stdout Stream = iota
	Stderr
)

type stream struct {
	buffer
	to      io.Writer
	size    int64
	midline bool
}

// Tag sets what j's lines begin with.
func (j *Job) Tag(tag string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tag = tag
}

// IfUnprinted has undo called if the run stops short of printing j's standard output.
func (j *Job) IfUnprinted(undo func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.undo = undo
}

// giveUp is for when no more of j will be printed.
func (j *Job) giveUp() {
	if j.undo != nil && !j.streams[Stdout].empty() {
		j.undo()
	}
}

// Write adds p to one of j's streams.
func (j *Job) Write(to Stream, p []byte) {
	began := time.Now()
	if j.printer.Stream {
		j.awaitRoom()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s := &j.streams[to]
	s.size += int64(len(p))
	if s.size >= smallPipe {
		j.printer.talkative.Store(true)
	}
	if end := j.printable(p); end > 0 {
		j.hold(s, p[:end])
		j.printer.block(1)
		j.print(s)
		j.printer.block(-1)
		j.waited += time.Since(began)
		p = p[end:]
	}
	j.hold(s, p)
}

// Writer returns one of j's streams as a Writer, which never fails.
func (j *Job) Writer(to Stream) io.Writer { return streamWriter{j, to} }

type streamWriter struct {
	job *Job
	to  Stream
}

func (w streamWriter) Write(p []byte) (int, error) {
	w.job.Write(w.to, p)
	return len(p), nil
}

// printable returns how much of p to print now.
func (j *Job) printable(p []byte) int {
	switch {
	case !j.live:
		return 0
	case j.printer.Stream:
		return len(p)
	}
	return bytes.LastIndexAny(p, lineEnds) + 1
}

// Note adds text to j's standard error, at the start of a line. It never waits
// for printing: the text goes with whatever is printed next.
func (j *Job) Note(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := &j.streams[Stderr]
	if n := len(s.tail); n > 0 && s.tail[n-1] != '\n' {
		text = "\n" + text
	}
	j.hold(s, []byte(text))
}

// lineEnds counts a carriage return, so that progress meters show and keep their tags.
const lineEnds = "\n\r"

func (j *Job) hold(s *stream, p []byte) {
	if !j.lost {
		j.check(s.write(p))
	}
}

func (j *Job) check(err error) {
	if err != nil {
		j.lost = true
		j.printer.Failed(err)
	}
}

// Size returns the bytes that this attempt wrote to standard output.
func (j *Job) Size() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.streams[Stdout].size
}

// Held returns the bytes that j holds, of both streams.
func (j *Job) Held() (n int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range j.streams {
		s := &j.streams[i]
		n += int64(len(s.tail))
		for _, e := range s.spilled {
			n += int64(e.size)
		}
	}
	return n
}

// Take moves what one of j's streams holds to w, for a job that is not printed.
func (j *Job) Take(from Stream, w io.Writer) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lost {
		return errors.New("some output could not be held")
	}
	return j.streams[from].drain(func(p []byte) error {
		_, err := w.Write(p)
		return err
	})
}

// Waited returns how long this attempt was held up by the printing of its lines.
func (j *Job) Waited() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.waited
}

// Discard drops what has not been printed, for another attempt or for good.
func (j *Job) Discard() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waited = 0
	for i := range j.streams {
		j.streams[i].reset()
		j.streams[i].size = 0
	}
}

// Abandon is for a job that was cut short. It drops the standard output that has not
// been printed, and insists on the standard error, where the job may say what it cleaned up.
func (j *Job) Abandon() {
	j.Insist()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.streams[Stdout].reset()
}

// pack returns the memory and disk that j takes, after moving it to disk if asked.
func (j *Job) pack(toDisk bool) (memory, disk int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range j.streams {
		s := &j.streams[i]
		if toDisk && len(s.tail) > jobCost {
			j.check(s.spill())
		}
		if len(s.tail) == 0 {
			s.tail = nil
		}
		memory += int64(cap(s.tail))
		disk += int64(len(s.spilled)) * blockSize
	}
	return memory, disk
}

// flush prints what j holds, and any later lines as they come. It reports
// whether all of j has been printed so far.
func (j *Job) flush() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.live = true
	j.print(&j.streams[Stdout], &j.streams[Stderr])
	if j.lost {
		j.giveUp()
	}
	return !j.lost
}

// drop stands in for flush, for a job that has ended after the last.
func (j *Job) drop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.giveUp()
	if j.insists {
		j.print(&j.streams[Stderr])
	}
	for i := range j.streams {
		j.streams[i].reset()
	}
}

func (j *Job) print(streams ...*stream) {
	if j.lost || streams[0].empty() && streams[len(streams)-1].empty() {
		return
	}
	j.lost = !j.printer.write(func() error {
		for _, s := range streams {
			if err := s.drain(func(p []byte) error { return j.emit(s, p) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// emit writes p, with the tag before each line.
func (j *Job) emit(s *stream, p []byte) (err error) {
	defer j.printer.pieces.Add(1)
	if j.tag == "" {
		_, err = s.to.Write(p)
		return err
	}
	tagged := j.printer.tagged[:0]
	for len(p) > 0 && err == nil {
		if !s.midline {
			tagged = append(tagged, j.tag...)
		}
		end := bytes.IndexAny(p, lineEnds) + 1
		s.midline = end == 0
		if s.midline {
			end = len(p)
		}
		tagged, p = append(tagged, p[:end]...), p[end:]
		if len(tagged) >= blockSize || len(p) == 0 {
			_, err = s.to.Write(tagged)
			tagged = tagged[:0]
		}
	}
	j.printer.tagged = tagged
	return err
}
