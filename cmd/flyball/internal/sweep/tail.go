package sweep

import (
	"io"
	"os"
	"strings"
	"time"
	"unicode"
)

// How much of a failed run's standard error is quoted.
const (
	tailBytes = 1024
	tailLines = 5
)

// A tail is a pipe that keeps the end of what is written to it.
type tail struct {
	in, out *os.File
	kept    []byte
	drained chan struct{}
}

func newTail() (t *tail, err error) {
	t = &tail{drained: make(chan struct{})}
	t.out, t.in, err = os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(t, t.out) // until the writers or close end it
	}()
	return t, nil
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(len(p)-tailBytes, 0):]...)
	t.kept = t.kept[max(len(t.kept)-tailBytes, 0):]
	return len(p), nil
}

// close returns the last lines, with nothing in them that a terminal would act on.
func (t *tail) close() string {
	t.in.Close()
	select {
	case <-t.drained:
	case <-time.After(time.Second): // a daemon has left the run's group, and kept the pipe
	}
	t.out.Close()
	<-t.drained
	lines := strings.FieldsFunc(string(t.kept), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, strings.Join(lines[max(len(lines)-tailLines, 0):], "\n"))
}
