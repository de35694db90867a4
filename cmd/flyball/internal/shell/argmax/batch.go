package argmax

import (
	"errors"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Windows hands a batch file and its arguments to cmd.exe, which takes a line of
// 8,191 characters. batchHeadroom is left for what the file adds when it passes
// them on. More makes lines shorter.
const (
	batchLine     = 8191
	batchHeadroom = 1 << 10
)

// A Program is what a command line is for.
type Program struct {
	Batch bool // cmd.exe reads its arguments
}

// Find returns the program that name starts on this system.
func Find(name string) Program {
	if runtime.GOOS != "windows" {
		return Program{}
	}
	return FindOnWindows(name)
}

// FindOnWindows is Find by the rules of Windows, whatever this system is.
func FindOnWindows(name string) Program {
	if found, err := exec.LookPath(name); err == nil { // npx is npx.cmd
		name = found
	}
	return Program{Batch: isBatchFile(name)}
}

// isBatchFile follows Windows in ignoring case, and dots and spaces at the end.
func isBatchFile(name string) bool {
	ext := strings.ToLower(path.Ext(strings.TrimRight(name, ". ")))
	return ext == ".bat" || ext == ".cmd"
}

// Limit is the package's [Limit], or less if p takes less.
func (p Program) Limit() int {
	if p.Batch {
		return min(Limit(), batchLine-batchHeadroom)
	}
	return Limit()
}

// Check fails if p might take part of args for code. No quoting tames cmd.exe.
func (p Program) Check(args []string) error {
	interpreted := func(arg string) bool { return strings.ContainsAny(arg, "\"%!^&|<>()\r\n") }
	if p.Batch && slices.ContainsFunc(args, interpreted) {
		return errors.New(`a batch file can't safely be given any of " % ! ^ & | < > ( ) or a line break`)
	}
	return nil
}
