// Package watch runs a Go program with schedtrace, gctrace and recording switched
// on, and keeps what they write out of its standard error. It also traces a test binary.
package watch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	recordingName = "recording.jsonl"
	traceSuffix   = ".trace"
)

// A Run is a command that has ended, and the evidence that it left.
type Run struct {
	Ending
	Began  time.Time // when its first program started
	Files  []string  // logs and recordings
	Traces []string  // of test binaries, each up to [MaxTrace]
}

// Command runs args, and keeps the evidence in dir. The go tool is itself a Go
// program, so go run and go test are left alone and told to start what they build
// through probe: the words of a command that calls [Probe] with the words after them.
func Command(dir string, args, probe []string, stdout io.Writer) (r Run, err error) {
	if at := goVerb(args); at > 0 {
		r.Ending, err = runGoTool(dir, args, at, probe, stdout)
	} else {
		r.Ending, err = Probe(dir, args, stdout)
	}
	if err != nil {
		return r, err
	}
	for _, name := range list(dir, ".log") {
		if nanoseconds, _, _ := strings.Cut(name, "-"); r.Began.IsZero() {
			n, _ := strconv.ParseInt(nanoseconds, 10, 64)
			r.Began = time.Unix(0, n)
		}
		r.Files = append(r.Files, filepath.Join(dir, name))
	}
	for _, name := range list(dir, traceSuffix) {
		r.Traces = append(r.Traces, filepath.Join(dir, name))
	}
	for _, name := range list(dir, recordingName) {
		r.Files = append(r.Files, filepath.Join(dir, name))
		if err := appendTo(os.Getenv("FLYBALL_RECORD"), filepath.Join(dir, name)); err != nil {
			fmt.Fprintln(os.Stderr, "flyball explain: FLYBALL_RECORD:", err)
		}
	}
	return r, nil
}

func runGoTool(dir string, args []string, at int, probe []string, stdout io.Writer) (Ending, error) {
	args, err := withExec(args, at, probe)
	if err == nil {
		args, err = withOverlay(dir, args, at)
	}
	if err != nil {
		return Ending{}, err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, os.Stderr
	return run(cmd, func() []*os.Process { return probes(dir) })
}

// goVerb returns where -exec belongs in a go run or go test, and otherwise 0.
func goVerb(args []string) int {
	name, verb := strings.TrimSuffix(filepath.Base(args[0]), ".exe"), pastDir(args, 1)
	if name != "go" && name != "gotip" && !strings.HasPrefix(name, "go1.") || verb == len(args) || args[verb] != "run" && args[verb] != "test" {
		return 0
	}
	return pastDir(args, verb+1)
}

// pastDir skips a -C at i, which must be the go tool's first flag.
func pastDir(args []string, i int) int {
	switch {
	case i < len(args) && args[i] == "-C":
		return min(i+2, len(args))
	case i < len(args) && strings.HasPrefix(args[i], "-C="):
		return i + 1
	}
	return i
}

// hasFlag reports whether the go tool is given a flag, after its verb.
func hasFlag(args []string, at int, flag string) bool {
	for _, a := range args[at:] {
		if a == "-args" || strings.HasSuffix(a, ".go") || strings.HasPrefix(a, ".") && args[at-1] == "run" {
			break // the rest is the program's
		}
		if name, _, _ := strings.Cut(a, "="); name == flag || name == "-"+flag {
			return true
		}
	}
	return false
}

func withExec(args []string, at int, probe []string) ([]string, error) {
	if hasFlag(args, at, "-exec") {
		return nil, errors.New("explain needs the go tool's -exec flag for itself: build the program, and explain the binary")
	}
	var words []string
	for _, w := range probe {
		quote := `'` // the go tool knows no escapes
		if strings.Contains(w, quote) {
			quote = `"`
		}
		words = append(words, quote+w+quote)
	}
	return slices.Insert(slices.Clone(args), at, "-exec", strings.Join(words, " ")), nil
}

// list returns the sorted names in dir that have a suffix.
func list(dir, suffix string) (names []string) {
	entries, _ := os.ReadDir(dir) // if the program removed it, there is no evidence
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), suffix) {
			names = append(names, e.Name())
		}
	}
	return names
}

// probes returns those that the go tool is running.
func probes(dir string) (running []*os.Process) {
	for _, name := range list(dir, ".pid") {
		if pid, err := strconv.Atoi(strings.TrimSuffix(name, ".pid")); err == nil && pid > 0 {
			if p, err := os.FindProcess(pid); err == nil {
				running = append(running, p)
			}
		}
	}
	return running
}

// appendTo gives the user the recording that their own FLYBALL_RECORD asked for.
func appendTo(path, recording string) error {
	if path == "" {
		return nil
	}
	from, err := os.Open(recording)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
