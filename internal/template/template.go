// Package template makes command lines from a command and inputs, as GNU
// parallel does, but so that an input is never run as code.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Flags say how a command is written.
type Flags struct {
	Replace string // stands for the input, in place of {}
	Quote   bool   // the command is a program and its arguments, not shell code

	// These have no flag of their own.
	Names    []string // of the columns, for {name}
	Repeat   bool     // repeat a word that holds {} for each value
	NoAppend bool     // do not add {} to a command that has no replacement string
}

// Register adds the flags to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	fs.FuncP("replace-with", "I", "write `TEXT` in the command in place of {}", func(s string) error {
		if f.Replace = s; s == "" {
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
}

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
		if command, err = withoutShell(command); err != nil {
			return nil, err
		}
		f.Quote = true
	}
	parts, err := f.parts(command)
	if err != nil {
		return nil, err
	}
	t.spans, err = place(parts, shell.language)
	return t, err
}

// parts joins the words of command into shell code, cut at its holes.
func (f Flags) parts(command []string) ([]part, error) {
	var parts []part
	if f.Quote {
		for i, word := range command {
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
	} else {
		var err error
		if parts, err = f.cut(strings.Join(command, " ")); err != nil {
			return nil, err
		}
	}
	if !f.NoAppend && !slices.ContainsFunc(parts, func(p part) bool { return p.hole != nil }) {
		parts = append(parts, part{" ", &hole{name: "{}"}})
	}
	return parts, nil
}

// A Job is what fills a template's holes.
type Job struct {
	Input     []string
	Seq, Slot int // {#} and {%}
}

// Line returns j's command as shell code. An error means that j can't be run safely.
func (t *Template) Line(j Job) (string, error) {
	if slices.ContainsFunc(j.Input, func(v string) bool { return strings.IndexByte(v, 0) >= 0 }) {
		return "", errors.New("the input holds a NUL byte: use -0 for a list of NUL-ended names, and save UTF-16 with a byte-order mark")
	}
	if t.spans == nil {
		return strings.Join(j.Input, " "), nil
	}
	w := writer{job: j}
	for _, s := range t.spans {
		if !s.word || !t.repeat {
			w.span(s, j.Input)
			continue
		}
		for i := range j.Input {
			if i > 0 {
				w.code.WriteByte(' ')
			}
			w.span(s, j.Input[i:i+1])
		}
	}
	if w.err != nil {
		return "", w.err
	}
	return w.variables.String() + w.code.String(), nil
}

// A writer builds one command line.
type writer struct {
	job       Job
	code      strings.Builder
	variables strings.Builder // assignments that go before the code
	count     int             // of variables
	err       error
}

func (w *writer) span(s span, input []string) {
	for _, p := range s.parts {
		w.code.WriteString(p.text)
		if p.hole == nil {
			continue
		}
		values := p.hole.values(w.job, input)
		if len(values) > 1 && !p.hole.list {
			values = []string{strings.Join(values, " ")}
		}
		for i, v := range values {
			if i > 0 {
				w.code.WriteByte(' ')
			}
			w.code.WriteString(w.protect(p.hole, v))
		}
	}
}

// protect returns the code that means v, and nothing more, where h stands.
func (w *writer) protect(h *hole, v string) string {
	switch {
	case h.numeric && !number.MatchString(v):
		w.err = fmt.Errorf("the shell would evaluate %s as an expression, and %q is not a number", h.name, v)
		return ""
	case h.numeric, plain(v) && !h.always:
		return v
	case h.indirect:
		w.count++
		name := "flyball_" + strconv.Itoa(w.count)
		w.variables.WriteString(name + "=" + quote(v) + "; ")
		if h.close == `"` || h.document {
			return "${" + name + "}"
		}
		return h.close + `"${` + name + `}"` + h.reopen
	case h.always:
		return quoteAll(v)
	case h.reopen == "'":
		return strings.ReplaceAll(v, "'", `'"'"'`)
	}
	return h.close + quote(v) + h.reopen
}
