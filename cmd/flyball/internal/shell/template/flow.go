package template

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// commands examines each command of a script whose holes have their contexts.
func (s *survey) commands(file *syntax.File, language syntax.LangVariant, stdin *string) error {
	piped := map[*syntax.Stmt]*string{}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Assign:
			s.assignment(n)
		case *syntax.WordIter:
			s.assign(n.Name.Value, s.expansion(n))
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				piped[n.Y] = new(s.output(n.X))
			}
		case *syntax.Stmt:
			simple, _ := n.Cmd.(*syntax.CallExpr)
			if simple == nil || len(simple.Args) == 0 {
				continue
			}
			for _, a := range simple.Assigns { // the walk reaches these only after the command
				s.assignment(a)
			}
			c := call{survey: s, language: language, stdin: cmp.Or(s.redirected(n), piped[n], stdin)}
			if err := c.examine(s.words(simple)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *survey) words(simple *syntax.CallExpr) (words []string) {
	for _, w := range simple.Args {
		words = append(words, s.text(w.Parts, bareEscape))
	}
	return words
}

// output returns the text that stmt prints, which is only known of a plain echo.
func (s *survey) output(stmt *syntax.Stmt) string {
	simple, _ := stmt.Cmd.(*syntax.CallExpr)
	if simple == nil {
		return s.expansion(stmt)
	}
	text, ok := strings.CutPrefix(strings.Join(s.words(simple), " "), "echo ")
	if !ok || strings.HasPrefix(text, "-") {
		return s.expansion(stmt)
	}
	for _, h := range s.holesIn(text) {
		h.contexts[len(h.contexts)-1].echoed = true
	}
	return text
}

// redirected returns the text that stmt's redirections give it to read, or nil.
func (s *survey) redirected(stmt *syntax.Stmt) (stdin *string) {
	for _, r := range stmt.Redirs {
		switch {
		case r.N != nil && r.N.Value != "0":
		case r.Hdoc != nil:
			stdin = new(s.text(r.Hdoc.Parts, documentEscape))
		case r.Op == syntax.WordHdoc:
			stdin = new(s.text(r.Word.Parts, bareEscape))
		case r.Op == syntax.RdrIn:
			stdin = new(s.expansion(r.Word))
		}
	}
	return stdin
}

// runs notes that text is run: it names a program or a file of code, or is code
// that we can't quote for.
func (s *survey) runs(text string) { s.inputRuns = s.inputRuns || s.holdsInput(text) }

func (s *survey) assignment(a *syntax.Assign) {
	if a.Name != nil {
		s.assign(a.Name.Value, s.expansion(a))
	}
}

// assign notes that a variable is set to value.
func (s *survey) assign(name, value string) {
	s.variables[name] = s.variables[name] || s.holdsInput(value)
	if slices.Contains([]string{"PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "BASH_ENV"}, name) {
		s.runs(value)
	}
}
