package watch

import (
	"debug/buildinfo"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// MaxTrace is the most bytes that are kept of an execution trace. A program that fights over a
// channel writes that in a few seconds. More would cover more of its run, and take longer to read.
const MaxTrace = 64 << 20

// traced has a test binary write an execution trace, and leaves any other program as it is. It
// returns the words to run, and a function that leaves the trace at path once they have ended.
func traced(args []string, path string) (words []string, finish func() error, err error) {
	_, fuzzing := testFlag(args, "fuzz") // its workers would all write to the one file
	own, hasOwn := testFlag(args, "trace")
	switch {
	case !isTest(args[0]), fuzzing, hasOwn && own == "":
		return args, func() error { return nil }, nil
	case hasOwn:
		if dir, _ := testFlag(args, "outputdir"); !filepath.IsAbs(own) {
			own = filepath.Join(dir, own)
		}
		return args, func() error { return keepFile(path, own) }, nil
	}
	sink := path + ".sink"
	finish, err = collect(path, sink)
	return slices.Insert(slices.Clone(args), 1, "-test.trace="+sink), finish, err
}

// isTest reports whether go test built a program. The tests of a package main have its build
// information, so only their file's name tells.
func isTest(program string) bool {
	path, err := exec.LookPath(program)
	if err != nil {
		return false
	}
	info, err := buildinfo.ReadFile(path)
	return err == nil && (strings.HasSuffix(info.Path, ".test") || strings.HasSuffix(strings.TrimSuffix(path, ".exe"), ".test"))
}

// testFlag returns the last value that a test binary is given for a flag of package testing.
func testFlag(args []string, name string) (value string, found bool) {
	for i, arg := range args {
		flag, text, joined := strings.Cut(arg, "=")
		if flag != "-test."+name && flag != "--test."+name {
			continue
		}
		if !joined && i+1 < len(args) {
			text = args[i+1]
		}
		value, found = text, true
	}
	return value, found
}

// keep copies the start of a trace to path.
func keep(path string, trace io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(f, io.LimitReader(trace, MaxTrace))
	return err
}

func keepFile(path, trace string) error {
	f, err := os.Open(trace)
	if err != nil {
		return err
	}
	defer f.Close()
	return keep(path, f)
}
