package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A survey finds where a command's holes stand: in its own code, and in every
// script that it hands to another shell.
type survey struct {
	holes     map[string]*hole // by marker
	repeat    bool
	variables map[string]bool // those that were set from an input
	inputRuns bool            // an input may choose a program, or be run as code
}

// holesIn returns the holes whose markers are in text, but for counters, as
// digits are safe anywhere.
func (s *survey) holesIn(text string) map[string]*hole {
	holes := map[string]*hole{}
	for _, name := range marker.FindAllString(text, -1) {
		if h := s.holes[name]; h != nil && !h.counter() {
			holes[name] = h
		}
	}
	return holes
}

// read parses the script code, adds a context to each of its holes, and goes on
// to the scripts within it. stdin is the text that the script is given to read.
func (s *survey) read(code string, language syntax.LangVariant, stdin *string) error {
	if strings.Contains(code, misplaced) {
		return errors.New("an input inside ${...} can't be quoted for a second shell: move the ${...} into that shell's script")
	}
	left := s.holesIn(code)
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(ascii(code), "")
	if err != nil {
		return s.syntaxError(err, left)
	}
	var path []syntax.Node
	var unrepeatable error
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, n)
		for _, name := range marker.FindAllString(literal(n), -1) {
			if left[name] != nil && left[name].enter(code, name, path) {
				delete(left, name)
				unrepeatable = errors.Join(unrepeatable, s.placeInWord(code, name, argument(path)))
			}
		}
		return true
	})
	if len(left) > 0 {
		h := left[slices.Min(slices.Collect(maps.Keys(left)))]
		return fmt.Errorf("%[1]s can't be quoted where it stands: after $ or \\, in a name, or in a quoted here-document. Put x=%[1]s; first, and use the variable", h.name)
	}
	if unrepeatable != nil {
		return unrepeatable
	}
	return s.commands(file, language, stdin)
}

// syntaxError explains err. A script with no holes needs no quoting, and is left to its shell.
func (s *survey) syntaxError(err error, holes map[string]*hole) error {
	reason := marker.ReplaceAllStringFunc(err.Error(), func(m string) string {
		if h := s.holes[m]; h != nil {
			return h.name
		}
		return m
	})
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		reason = strings.TrimPrefix(reason, e.Pos.String()+": ") // the markers have moved it
	}
	for _, h := range holes {
		if len(h.contexts) > 0 {
			return fmt.Errorf("the script that the command hands to a second shell is not valid shell code, so an input can't be quoted in it: %s", reason)
		}
		return fmt.Errorf("the command is not valid shell code (-q takes it as plain words): %s", reason)
	}
	return nil
}

// enter adds to h the context of its marker in code, at the end of path. It
// reports false if no value would be safe there.
func (h *hole) enter(code, marker string, path []syntax.Node) bool {
	before, after, _ := strings.Cut(code, marker)
	c, ok := contextOf(path)
	if !ok || escapes(before) && c.reopen != "'" {
		return false
	}
	if strings.IndexAny(after, "<>") == 0 && c.close == "" { // 2>file
		c.always = true
	}
	h.contexts = append(h.contexts, c)
	return true
}

// placeInWord notes how the hole of that marker stands in the argument w, which may be nil.
func (s *survey) placeInWord(code, name string, w *syntax.Word) error {
	h := s.holes[name]
	if w == nil {
		h.startsWord, h.word, h.glue = false, nil, ""
		return nil
	}
	outerText := h.wordText
	h.wordText = s.text(w.Parts, bareEscape)
	h.startsWord = strings.HasPrefix(h.wordText, name) && !strings.ContainsAny(h.wordText, blanks) && h.hazard != optionForHost
	source := code[w.Pos().Offset():w.End().Offset()]
	switch {
	case !s.repeat || h.column != 0:
	case len(h.contexts) == 1:
		h.word = w
	case h.word == nil || source != outerText:
		// To repeat the outer word would repeat more than this one, so the hole
		// itself ends this word and begins the next.
		before, after, _ := strings.Cut(source, name)
		h.word, h.glue = nil, after+" "+before
		if marker.MatchString(h.glue) || strings.Contains(h.glue, unknown) || strings.ContainsRune(h.glue, hidden) {
			return fmt.Errorf("-X can't repeat the word around %s in a second shell's script, unless the rest of it is fixed ASCII text: pass the word after the script, and use \"$@\"", h.name)
		}
	}
	return nil
}

// commands examines each command of a script whose holes have their contexts.
func (s *survey) commands(file *syntax.File, language syntax.LangVariant, stdin *string) error {
	piped := map[*syntax.Stmt]*string{}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				s.assign(n.Name.Value, s.expansion(n))
			}
		case *syntax.WordIter:
			s.assign(n.Name.Value, s.expansion(n))
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				piped[n.Y] = new(s.expansion(n.X))
			}
		case *syntax.Stmt:
			simple, _ := n.Cmd.(*syntax.CallExpr)
			if simple == nil || len(simple.Args) == 0 {
				continue
			}
			for _, a := range simple.Assigns {
				if a.Name != nil {
					s.assign(a.Name.Value, s.expansion(a))
				}
			}
			var words []string
			for _, w := range simple.Args {
				words = append(words, s.text(w.Parts, bareEscape))
			}
			c := call{survey: s, language: language, stdin: cmp.Or(s.redirected(n), piped[n], stdin)}
			if err := c.examine(words); err != nil {
				return err
			}
		}
	}
	return nil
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

// assign notes that a variable is set to value.
func (s *survey) assign(name, value string) {
	s.variables[name] = s.variables[name] || s.holdsInput(value)
	if slices.Contains([]string{"PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "BASH_ENV"}, name) {
		s.runs(value)
	}
}

// escapes reports whether code ends in a backslash that would act on what follows.
func escapes(code string) bool { return (len(code)-len(strings.TrimRight(code, `\`)))%2 == 1 }

// argument returns the innermost word in path, if it is one of a list of words.
func argument(path []syntax.Node) *syntax.Word {
	for i, n := range slices.Backward(path) {
		if w, ok := n.(*syntax.Word); ok {
			var c context
			if c.enter(path[i-1], n); c.list {
				return w
			}
			break
		}
	}
	return nil
}
