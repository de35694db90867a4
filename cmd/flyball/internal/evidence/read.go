package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNothing says that an input has no evidence of any kind.
var ErrNothing = errors.New(`found nothing to explain. Looked for, as they are or in gzip:
  a recording            lines with {"flyball":1,...}, from FLYBALL_RECORD=file
  scheduler lines        "SCHED 100ms: gomaxprocs=...", from GODEBUG=schedtrace=100
  collector lines        "gc 1 @0.012s 2%: ...", from GODEBUG=gctrace=1
  a Go execution trace   from runtime/trace or go test -trace
The runtime writes its lines to standard error. Text must be UTF-8, or UTF-16 with a
byte-order mark, and each object of a recording must be on a line of its own.
A file packed with zstd, xz or zip must be unpacked first`)

// maxLine is the most of a line that is looked at in one piece. The longest that
// matters, a scheduler line, has about 12 bytes for each processor.
const maxLine = 256 << 10

// ReadFile is Read for the file at path.
func (e *Evidence) ReadFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return e.Read(path, f)
}

// Read adds what r holds, which it tells by content. The name is for notes.
func (e *Evidence) Read(name string, r io.Reader) error {
	in := bufio.NewReader(r)
	if head, _ := in.Peek(3); string(head) == "\x1f\x8b\x08" {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("%w\nIt starts as gzip, but: %w", ErrNothing, err)
		}
		in = bufio.NewReader(unzipped)
	}
	head, err := in.Peek(16)
	if len(head) == 0 && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if IsTrace(head) {
		return e.ReadTrace(name, in, false)
	}
	return e.readText(name, in)
}

func (e *Evidence) readText(name string, r io.Reader) error {
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine)
	var wrapper unwrapper
	found, damaged := false, e.recording.damaged
	for {
		text, err := in.ReadSlice('\n')
		for line := range bytes.SplitSeq(wrapper.unwrap(text), []byte("\r")) {
			recorded, err := e.recording.line(e, line)
			if err != nil {
				return err
			}
			found = recorded || e.log.line(e, line) || found
		}
		if err == nil || errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		e.log.flush(e)
		switch early := !errors.Is(err, io.EOF); {
		case !found && early:
			return fmt.Errorf("%w\nReading stopped early: %w", ErrNothing, err)
		case !found && e.recording.damaged > damaged:
			return fmt.Errorf("%w\nIt looks like a recording, but no line is valid: %s", ErrNothing, label(e.recording.damage.Error()))
		case !found:
			return ErrNothing
		case early:
			e.Note("%s was read up to an error: %v.", name, err)
		}
		if n := e.recording.damaged - damaged; n > 0 {
			e.Note("%s: damaged lines of the recording were skipped: %d.", name, n)
		}
		return nil
	}
}
