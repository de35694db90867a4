package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/internal/argmax"
	"github.com/flyball-go/flyball/internal/jobs"
)

// The exit codes of a job that could not be started, as a shell gives them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// attempt runs j once. An error means that the machine had no room for it.
func (j *job) attempt(slot *jobs.Slot) (jobs.Exit, error) {
	e, err := j.execute(slot)
	if err == nil || jobs.Scarce(err) {
		return e, err
	}
	if errors.Is(err, syscall.E2BIG) {
		err = fmt.Errorf("its command line of %d bytes is too long: the limit is about %d", len(j.command), min(argmax.MaxArg, argmax.Limit()))
	}
	j.say("job %d: %v", j.seq, err)
	e = jobs.Exit{Code: exitCannotRun, Began: time.Now()}
	if errors.Is(err, fs.ErrNotExist) {
		e.Code = exitNotFound
	}
	return e, nil
}

func (j *job) execute(slot *jobs.Slot) (e jobs.Exit, err error) {
	if j.command, err = j.line(slot.Number); err != nil {
		return e, err
	}
	c := jobs.Command{
		Env:    []string{"PARALLEL_SEQ=" + strconv.Itoa(j.seq), "PARALLEL_JOBSLOT=" + strconv.Itoa(slot.Number)},
		Stdout: os.Stdout, Stderr: os.Stderr, Timeout: j.timeout,
	}
	if c.Args, err = j.shell.Args(j.command); err != nil {
		return e, err
	}
	var feeder *os.File
	if j.pipe {
		if c.Stdin, feeder, err = os.Pipe(); err != nil {
			return e, err
		}
		defer feeder.Close()
		defer c.Stdin.Close()
	}
	started := func() {}
	if !j.ungroup {
		capture, err := j.out.Capture()
		if err != nil {
			return e, err
		}
		defer capture.Wait()
		c.Stdout, c.Stderr, started = capture.Stdout, capture.Stderr, capture.Start
	}

	j.alive.add(1)
	defer j.alive.add(-1)
	process, err := j.start(slot, c)
	if started(); err != nil {
		return e, err
	}
	if j.pipe {
		_ = c.Stdin.Close() // so that the write ends if the job stops reading
		go func() {
			_, _ = feeder.Write(j.stdin) // a job need not read it all
			_ = feeder.Close()
		}()
	}
	return process.Wait(), nil
}

// start falls back on the shell if the program can't be started without it.
func (j *job) start(slot *jobs.Slot, c jobs.Command) (*jobs.Process, error) {
	process, err := slot.Start(j.running, c)
	if err == nil || jobs.Scarce(err) || j.shell.Path == "" || c.Args[0] == j.shell.Path {
		return process, err
	}
	c.Args = j.shell.Script(j.command)
	return slot.Start(j.running, c)
}
