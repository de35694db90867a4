package explain

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/watch"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// command runs args and explains it, however it ends.
func (o *options) command(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "flyball-explain")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stdout := os.Stdout
	if o.json {
		stdout = os.Stderr
	}
	run, err := watch.Command(dir, args, []string{self, "explain", "--probe", dir, "--"}, stdout)
	if err != nil {
		return startError(err)
	}

	e := &evidence.Evidence{Began: run.Began}
	found := false
	for _, path := range run.Files {
		err := e.ReadFile(path)
		if err != nil && !errors.Is(err, evidence.ErrNothing) {
			return err
		}
		found = found || err == nil
	}
	for _, path := range run.Traces {
		if err := readTaken(e, path); err != nil {
			e.Note("A test's trace was left out: it ends within its first second, or that alone is too large to keep.")
		}
	}
	r := verdict.Of(e)
	if !found {
		r.Summary = "the command left no line of a Go runtime. It is not a Go program, ended at once, or sends its standard error elsewhere."
		r.Evidence, r.Try = []string{}, []string{"flyball sweep, which times any command at several counts."}
	}
	switch {
	case run.Interrupt != 0:
		r.Notes = append(r.Notes, fmt.Sprintf("The command was stopped by a signal (%v).", run.Interrupt))
	case run.Code != 0:
		r.Notes = append(r.Notes, fmt.Sprintf("The command failed, with exit code %d.", run.Code))
	}
	if err := o.print(strings.Join(args, " "), r, e.Timeline()); err != nil {
		return err
	}
	return exitAs(run.Ending)
}

// readTaken reads a trace that was taken from a test binary.
func readTaken(e *evidence.Evidence, path string) error {
	trace, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return e.ReadTrace("The trace", bytes.NewReader(trace), len(trace) == watch.MaxTrace)
}

// probe is the process that the go tool starts in place of what it has built.
func probe(dir string, args []string) error {
	ending, err := watch.Probe(dir, args, os.Stdout)
	if err != nil {
		return startError(err)
	}
	return exitAs(ending)
}

func exitAs(e watch.Ending) error {
	switch {
	case e.Code == 0:
		return nil
	case e.Interrupt != 0 && e.Code == 128+int(e.Interrupt):
		return exit.Signalled(e.Interrupt)
	}
	return &exit.Error{Code: e.Code}
}

// startError has the code that a shell gives a command that it can't run.
func startError(err error) error {
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return &exit.Error{Code: 127, Err: err}
	case errors.Is(err, fs.ErrPermission):
		return &exit.Error{Code: 126, Err: err}
	}
	return err
}
