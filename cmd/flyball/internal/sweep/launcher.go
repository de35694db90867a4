package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
)

const (
	limitVariable  = "FLYBALL_LIMIT"
	recordVariable = "FLYBALL_RECORD"

	// memoryPeriod is how often a run's memory is held against the limit. The pool
	// samples no faster; slower lets a run get further past the limit.
	memoryPeriod = 20 * time.Millisecond
)

// A launcher runs the command, one process tree at a time.
type launcher struct {
	*config
	pool    *proc.Pool
	dir     string // for recordings
	started int
	input   *os.File // standard input, if it is a file that each run can read afresh
	inputAt int64
}

func newLauncher(c *config) (l *launcher, err error) {
	// The caller's would pin the adaptive run, and have this process record itself.
	if err := errors.Join(os.Unsetenv(limitVariable), os.Unsetenv(recordVariable)); err != nil {
		return nil, err
	}
	l = &launcher{config: c}
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		l.input = os.Stdin
		l.inputAt, _ = l.input.Seek(0, io.SeekCurrent)
	}
	l.pool, err = proc.NewPool(proc.Config{Fixed: 1})
	if err != nil {
		return nil, err
	}
	l.dir, err = os.MkdirTemp("", "flyball-sweep-")
	if err != nil {
		return nil, errors.Join(err, l.pool.Close())
	}
	return l, nil
}

func (l *launcher) close() {
	_ = l.pool.Close()
	_ = os.RemoveAll(l.dir)
}

func (l *launcher) run(ctx context.Context, s setting) (run, error) {
	l.started++
	recording := filepath.Join(l.dir, fmt.Sprint(l.started, ".jsonl"))
	command := l.command(s, recording)
	if l.input != nil {
		if _, err := l.input.Seek(l.inputAt, io.SeekStart); err != nil {
			return run{}, err
		}
	}
	stderr, err := newTail()
	if err != nil {
		return run{}, err
	}
	command.Stderr = stderr.in
	exit, err := l.wait(ctx, command)
	said := stderr.close()
	if errors.Is(err, fs.ErrNotExist) && strings.Contains(l.words[0], " ") {
		err = fmt.Errorf("%w (there is no shell: give the words apart, or use sh -c)", err)
	}
	if err != nil {
		return run{}, err
	}

	r := run{Seconds: max(exit.Took, 1).Seconds(), CPU: exit.CPU.Seconds(), Memory: exit.PeakMemory, failure: l.failureOf(exit)}
	if r.failure != nil {
		r.failure.Stderr = said
	}
	if info, err := os.Stat(recording); err == nil && info.Size() > 0 {
		r.recording = recording
	}
	return r, nil
}

func (l *launcher) command(s setting, recording string) proc.Command {
	c, word := proc.Command{Stdin: l.input, Timeout: l.timeout}, strconv.Itoa(s.count)
	if s.count == adaptive {
		c.Env, word = []string{recordVariable + "=" + recording}, l.adaptive
	} else if !l.mentions(placeholder) {
		c.Env = []string{limitVariable + "=" + word}
	}
	if s.procs > 0 {
		c.Env = append(c.Env, fmt.Sprint("GOMAXPROCS=", s.procs))
	}
	for _, w := range l.words {
		c.Args = append(c.Args, strings.ReplaceAll(w, placeholder, word))
	}
	return c
}

// wait runs c to its end. Nothing of its process group is left to slow the next run.
func (l *launcher) wait(ctx context.Context, c proc.Command) (proc.Exit, error) {
	slot, err := l.pool.Acquire(ctx)
	if err != nil {
		return proc.Exit{}, err
	}
	defer slot.Release(nil)
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	p, err := slot.Start(running, c)
	if err != nil {
		return proc.Exit{}, err
	}
	exited := make(chan proc.Exit)
	go func() { exited <- p.Wait() }()
	for tick := time.Tick(memoryPeriod); ; {
		select {
		case exit := <-exited:
			return exit, ctx.Err()
		case <-tick:
			if l.exceeds(p.Memory()) {
				end(&proc.Interrupt{Signal: syscall.SIGKILL}) // given time to clean up, it would go on growing
			}
		}
	}
}

func (l *launcher) exceeds(bytes int64) bool { return l.memory > 0 && bytes > int64(l.memory) }

func (l *launcher) failureOf(e proc.Exit) *failure {
	switch {
	case l.exceeds(e.PeakMemory):
		return &failure{Kind: overMemory, Message: "passed the --memory-limit of " + formatBytes(float64(l.memory))}
	case e.TimedOut:
		return &failure{Kind: timedOut, Message: fmt.Sprint("passed the --timeout of ", l.timeout)}
	case e.Signal != 0:
		return &failure{Kind: exited, Message: fmt.Sprint("ended by a signal: ", e.Signal)}
	case e.Code != 0:
		return &failure{Kind: exited, Message: fmt.Sprint("failed with exit code ", e.Code)}
	}
	return nil
}
