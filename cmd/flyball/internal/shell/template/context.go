package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A context is where in the shell's grammar a hole stands.
type context struct {
	close, reopen string // leave the quotes around it, and enter them again
	list          bool   // several values may be several words
	numeric       bool   // it is evaluated, so only a number is safe
	always        bool   // even a plain value would have a meaning
	document      bool   // it is in a here-document, where quotes are text
	echoed        bool   // it passes through echo, which in some shells reads backslashes

	// Shells disagree about quotes in backquotes and ${...}, and comments and
	// here-documents have none. There the value is passed in a variable.
	indirect bool
}

// contextOf returns the context of the last node in path, which begins at the
// root. It reports false if nothing would make a value safe there.
func contextOf(path []syntax.Node) (c context, ok bool) {
	for i, node := range path[:len(path)-1] {
		ok = c.enter(node, path[i+1])
		if _, word := node.(*syntax.Redirect); word && !ok {
			return c, false
		}
	}
	switch leaf := path[len(path)-1].(type) {
	case *syntax.Comment:
		return context{indirect: true}, true
	case *syntax.SglQuoted:
		c.close, c.reopen, c.list = "'", "'", false
		if leaf.Dollar {
			c.reopen = "$'"
		}
	}
	return c, ok
}

// enter moves c from node to its child, and reports whether a literal there is
// a value rather than a name.
func (c *context) enter(node, child syntax.Node) bool {
	c.list = c.list && is[*syntax.Word](node)
	switch n := node.(type) {
	case *syntax.Word:
		return true
	case *syntax.DblQuoted:
		c.close, c.reopen = `"`, `"`
		return true
	case *syntax.CallExpr, *syntax.WordIter:
		c.list = is[*syntax.Word](child)
	case *syntax.CmdSubst:
		*c = context{indirect: c.indirect || n.Backquotes, always: c.always}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		c.numeric = true
	case *syntax.Assign:
		c.numeric = c.numeric || child == n.Index
	case *syntax.ArrayElem:
		c.numeric, c.list = c.numeric || child == n.Index, n.Index == nil
	case *syntax.ParamExp:
		c.indirect = true
		c.always = c.always || n.Repl != nil && child == n.Repl.Orig // a slash would end the pattern
		c.numeric = c.numeric || child == n.Index || n.Slice != nil
	case *syntax.BinaryTest:
		c.numeric = c.numeric || slices.Contains(comparisons, n.Op)
	case *syntax.UnaryTest:
		c.numeric = c.numeric || n.Op == syntax.TsVarSet
	case *syntax.Redirect:
		return c.redirect(n, child)
	}
	return false
}

var comparisons = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}

func (c *context) redirect(r *syntax.Redirect, child syntax.Node) bool {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		c.indirect, c.always, c.document = true, true, true
		end := r.Word.Lit() // empty if it is quoted, and then variables are text
		return child == r.Hdoc && end != "" && !strings.Contains(end, `\`)
	}
	c.numeric = r.Op == syntax.DplOut || r.Op == syntax.DplIn // bash expands these twice
	return true
}

func is[T syntax.Node](n syntax.Node) bool {
	_, ok := n.(T)
	return ok
}

var number = regexp.MustCompile(`^[-+]?[0-9]+(\.[0-9]+)?$`)

// A marker takes a hole's place while the command is parsed.
var marker = regexp.MustCompile(`FLYBALLHOLE([0-9]+)_`)

// place finds the context of each hole in parts, and groups them into spans.
func (t *Template) place(parts []part) error {
	var code string
	holes := map[string]*hole{}
	for i, p := range parts {
		if marker.MatchString(p.text) {
			return fmt.Errorf("%s is reserved", marker.FindString(p.text))
		}
		code += p.text
		if p.hole != nil {
			name := fmt.Sprintf("FLYBALLHOLE%d_", i)
			code, holes[name] = code+name, p.hole
		}
	}
	found := survey{holes: holes, repeat: t.repeat, variables: map[string]bool{}}
	if err := found.read(code, t.shell.language, new("")); err != nil {
		return err
	}
	t.inputRuns = found.inputRuns
	var words []syntax.Node
	for _, h := range holes {
		if marker.MatchString(h.glue) || strings.Contains(h.glue, unknown) || strings.ContainsRune(h.glue, hidden) {
			return errors.New(`-X can't repeat a word in a second shell's script, unless the rest of the word is fixed ASCII text: pass the word after the script, and use "$@"`)
		}
		if h.word != nil {
			words = append(words, h.word)
		}
	}
	done := 0
	add := func(end int, word bool) {
		s := span{word: word}
		for text := code[done:end]; text != ""; {
			p := part{text: text}
			text = ""
			if marker.MatchString(p.text) {
				at := marker.FindStringIndex(p.text)
				p, text = part{p.text[:at[0]], holes[p.text[at[0]:at[1]]]}, p.text[at[1]:]
			}
			s.parts = append(s.parts, p)
		}
		t.spans, done = append(t.spans, s), end
	}
	slices.SortFunc(words, func(a, b syntax.Node) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })
	for _, w := range words {
		if start := int(w.Pos().Offset()); start >= done {
			add(start, false)
			add(int(w.End().Offset()), true)
		}
	}
	add(len(code), false)
	return nil
}
