package template

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// These stand in a word's text for what is only known when the job runs.
const (
	unknown   = "FLYBALLTEXT_"    // an expansion, taken to be plain text
	fromInput = unknown + "INPUT" // an expansion that an input has a say in
	misplaced = unknown + "HOLE"  // a hole that an expansion may or may not yield
)

const blanks = " \t\n"

// What a backslash escapes, in each kind of text.
var (
	bareEscape     = regexp.MustCompile(`\\(?:\n|(.))`)
	quotedEscape   = regexp.MustCompile("\\\\(?:\n|([$`\\\\\"]))")
	documentEscape = regexp.MustCompile("\\\\(?:\n|([$`\\\\]))")
)

// text returns what the shell makes of a word's parts, with the markers still in it.
func (s *survey) text(parts []syntax.WordPart, escape *regexp.Regexp) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.ReplaceAllString(p.Value, "$1"))
		case *syntax.SglQuoted:
			value, _ := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{p}}) // only an expansion can fail
			text.WriteString(value)
		case *syntax.DblQuoted:
			text.WriteString(s.text(p.Parts, quotedEscape))
		default:
			text.WriteString(s.expansion(p))
		}
	}
	return text.String()
}

// expansion returns the text that stands for what n yields.
func (s *survey) expansion(n syntax.Node) string {
	p, _ := n.(*syntax.ParamExp)
	switch {
	case is[*syntax.ArithmExp](n):
		return unknown
	case p != nil && holdsHole(p):
		return misplaced
	case s.dependsOnInput(n):
		return fromInput
	case p != nil && p.Param != nil && (p.Param.Value == "SHELL" || p.Param.Value == "BASH"):
		return unknown + "/sh"
	}
	return unknown
}

// holdsHole reports whether a hole stands in p itself, and not in a command or sum within it.
func holdsHole(p *syntax.ParamExp) (found bool) {
	syntax.Walk(p, func(n syntax.Node) bool {
		found = found || marker.MatchString(literal(n))
		return !is[*syntax.CmdSubst](n) && !is[*syntax.ArithmExp](n)
	})
	return found
}

// dependsOnInput reports whether a hole, or a variable that was set from one, is within node.
func (s *survey) dependsOnInput(node syntax.Node) bool {
	for n := range syntax.Preorder(node) {
		p, _ := n.(*syntax.ParamExp)
		if s.holdsInput(literal(n)) || p != nil && p.Param != nil && s.variables[p.Param.Value] {
			return true
		}
	}
	return false
}

// holdsInput reports whether an input has a say in text.
func (s *survey) holdsInput(text string) bool {
	return len(s.holesIn(text)) > 0 || strings.Contains(text, fromInput) || strings.Contains(text, misplaced)
}

func literal(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Lit:
		return n.Value
	case *syntax.SglQuoted:
		return n.Value
	case *syntax.Comment:
		return n.Text
	}
	return ""
}

// hidden replaces a byte that the parser would treat otherwise than a shell does.
const hidden = '\x01'

// ascii returns code for the parser, with the same offsets.
func ascii(code string) *strings.Reader {
	b := []byte(code)
	for i, c := range b {
		if c >= 0x80 || c == '\r' {
			b[i] = hidden
		}
	}
	return strings.NewReader(string(b))
}
