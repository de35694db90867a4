package template

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
)

// A Shell runs command lines.
type Shell struct {
	Path string // empty on Windows, where no shell can be quoted for

	language  syntax.LangVariant
	functions []string // exported by bash
	startup   bool     // it reads a file that could redefine any command
}

// languages are the shells that we can quote for. Plain sh is often bash.
var languages = map[string]syntax.LangVariant{
	"sh": syntax.LangBash, "ash": syntax.LangBash, "dash": syntax.LangBash, "bash": syntax.LangBash,
	"ksh": syntax.LangBash, "ksh93": syntax.LangBash, "mksh": syntax.LangMirBSDKorn, "zsh": syntax.LangZsh,
}

// FindShell returns $PARALLEL_SHELL, or else the first that we can quote for of
// the shell that started this process, $SHELL and sh.
func FindShell() (*Shell, error) {
	if runtime.GOOS == "windows" {
		return &Shell{language: syntax.LangBash}, nil
	}
	if path := os.Getenv("PARALLEL_SHELL"); path != "" {
		s, err := NewShell(path)
		if err != nil {
			return nil, fmt.Errorf("PARALLEL_SHELL: %w", err)
		}
		return s, nil
	}
	for pid := os.Getppid(); pid > 0; {
		var program string
		program, pid = process(pid)
		if s, err := NewShell(program); err == nil {
			return s, nil
		}
	}
	if s, err := NewShell(os.Getenv("SHELL")); err == nil {
		return s, nil
	}
	return NewShell("/bin/sh")
}

// NewShell returns the shell of that name or path.
func NewShell(name string) (*Shell, error) {
	kind := shellKind(name)
	language, ok := languages[kind]
	if !ok {
		return nil, fmt.Errorf("inputs can't be quoted for %s: use sh, dash, bash, ksh or zsh", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, err
	}
	s := &Shell{Path: path, language: language, startup: readsStartupFile(kind)}
	for _, v := range os.Environ() {
		if rest, ok := strings.CutPrefix(v, "BASH_FUNC_"); ok {
			name, _, _ := strings.Cut(rest, "=")
			s.functions = append(s.functions, strings.TrimRight(name, "%()"))
		}
	}
	return s, nil
}

// readsStartupFile reports whether that kind of shell runs a file of the user's before a command.
func readsStartupFile(kind string) bool {
	if kind == "zsh" {
		return exists(filepath.Join(cmp.Or(os.Getenv("ZDOTDIR"), os.Getenv("HOME")), ".zshenv"))
	}
	return kind == "bash" && os.Getenv("BASH_ENV") != ""
}

// shellKind returns the key in [languages] that a shell of that name or path has.
func shellKind(name string) string {
	kind, _, _ := strings.Cut(filepath.Base(name), "-") // zsh-5.9, bash-static
	return kind
}

// Args returns the program and arguments that run line: without the shell, if
// that would change nothing. If they fail to start, try [Shell.Script]: the shell
// may know the command, and otherwise says what is wrong in its usual way.
func (s *Shell) Args(line string) ([]string, error) {
	if s.Path == "" {
		return windowsArgs(line)
	}
	if words, ok := split(line, unixPlain); ok && !s.startup && !s.interprets(words) {
		return words, nil
	}
	return s.Script(line), nil
}

// Script returns the arguments that run line in the shell, or nil if there is none.
func (s *Shell) Script(line string) []string {
	if s.Path == "" {
		return nil
	}
	if strings.IndexAny(line, "-+") == 0 { // it is no option of the shell's
		line = " " + line
	}
	return []string{s.Path, "-c", line}
}

// interprets reports whether the shell would do other than start the program words[0].
func (s *Shell) interprets(words []string) bool {
	switch name := words[0]; {
	case slices.Contains(s.functions, name):
		return true
	case name == "true", name == "false", name == "echo":
		// The builtins and the programs differ only in options and escapes.
		return slices.ContainsFunc(words[1:], func(w string) bool { return strings.HasPrefix(w, "-") || strings.Contains(w, `\`) })
	default:
		return slices.Contains(builtins, name)
	}
}

// builtins are the builtins and keywords that may also be programs. The rest are
// listed only to save a failed start.
var builtins = strings.Fields(`. : alias bg break builtin case cd command continue coproc declare do done elif
	else enable esac eval exec exit export fc fg fi for function getopts hash help history if jobs kill let
	limit local log login logout newgrp print printf pwd r read readonly repeat return select set shift source suspend
	test then time times trap type typeset ulimit umask unalias unset until wait whence where which while`)

func windowsArgs(line string) ([]string, error) {
	words, ok := split(line, windowsPlain)
	if !ok {
		return nil, errNoShell
	}
	if err := argmax.FindOnWindows(words[0]).Check(words); err != nil {
		return nil, err
	}
	return words, nil
}

// Room returns the most bytes that a command line may take, if it begins as line does.
func (s *Shell) Room(line string) int {
	var program argmax.Program
	if s.Path == "" {
		if words, ok := split(line, windowsPlain); ok {
			program = argmax.FindOnWindows(words[0])
		}
	}
	return min(argmax.MaxArg, program.Limit())
}
