// Package template makes command lines from a command and inputs, as GNU
// parallel does, but so that an input is never run as code.
package template

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Flags say how a command is written.
type Flags struct {
	Replace string // stands for the input, in place of {}
	Quote   bool   // the command is a program and its arguments, not shell code

	// These are not among the flags of Register.
	Plus       bool     // add the replacement strings of --plus
	AllowEmpty bool     // an edit may leave an element of a path empty
	Names      []string // of the columns, for {name}
	Repeat     bool     // repeat a word that holds {} for each value
	NoAppend   bool     // do not add {} to a command that has no replacement string

	renamed map[string]string // replacement strings, by the names that the user has given them
}

// Register adds the flags to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	fs.FuncP("replace-with", "I", "write `TEXT` in the command in place of {}", func(s string) error {
		f.Replace = s
		if s == "" {
			return errors.New("it is empty")
		}
		return nil
	})
	fs.BoolVarP(&f.Quote, "quote", "q", false, "take the command's words as they are, not as shell code")
}

// A Template is a command with holes. It is safe for concurrent use.
type Template struct {
	shell  *Shell
	spans  []span // none if the inputs are themselves commands
	repeat bool

	inputRuns bool
	appended  bool // the command had no replacement string, so {} was added
}

// InputChoosesProgram reports whether an input could choose a program that runs,
// or be run as code. It sees through the shells, interpreters and wrappers that
// this package knows; what any other program does with an argument is unknown.
func (t *Template) InputChoosesProgram() bool { return t.spans == nil || t.inputRuns }

// A span is a stretch of the command: a word that can be repeated, or what lies between.
type span struct {
	parts []part
	word  bool
}

// A part is text, and then a hole unless that is nil.
type part struct {
	text string
	hole *hole
}

// Parse returns the template of command, for shell. With no command, each input
// is a command.
func (f Flags) Parse(command []string, shell *Shell) (*Template, error) {
	t := &Template{shell: shell, repeat: f.Repeat}
	if len(command) == 0 && !f.Quote {
		return t, nil
	}
	if shell.Path == "" && !f.Quote {
		var err error
		command, err = withoutShell(command)
		if err != nil {
			return nil, err
		}
		f.Quote = true
	}
	parts, err := f.parts(command)
	if err != nil {
		return nil, err
	}
	if !f.NoAppend && !slices.ContainsFunc(parts, func(p part) bool { return p.hole != nil }) {
		h := &hole{name: "{}", meaning: standard[""]}
		if !f.Quote && finished.MatchString(strings.Join(command, " ")) {
			h.hazard = ownCommand
		}
		parts, t.appended = append(parts, part{" ", h}), true
	}
	return t, t.place(parts)
}

// parts joins the words of command into shell code, cut at its holes.
func (f Flags) parts(command []string) (parts []part, err error) {
	if !f.Quote {
		return f.cut(strings.Join(command, " "))
	}
	for i, word := range joinPerl(command) {
		if i > 0 {
			parts = append(parts, part{text: " "})
		}
		cut, err := f.cut(word)
		if err != nil {
			return nil, err
		}
		for _, p := range cut {
			if p.text != "" || word == "" {
				p.text = quote(p.text)
			}
			parts = append(parts, p)
		}
	}
	return parts, nil
}

// finished matches code whose last command has been ended, so that a word after it would begin another.
var finished = regexp.MustCompile(`[^\\&][;&\n][ \t]*$`)
