package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// survey parses code and sets the context of each hole, whose marker is its key.
// It returns the arguments that hold a whole input.
func survey(code string, holes map[string]*hole, language syntax.LangVariant) (words []syntax.Node, err error) {
	left := maps.Clone(holes)
	maps.DeleteFunc(left, func(_ string, h *hole) bool { return h.counter() }) // digits are safe anywhere
	if len(left) == 0 {
		return nil, nil
	}
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(ascii(code), "")
	if err != nil {
		reason := marker.ReplaceAllStringFunc(err.Error(), func(m string) string { return holes[m].name })
		if e, ok := errors.AsType[syntax.ParseError](err); ok {
			reason = strings.TrimPrefix(reason, e.Pos.String()+": ") // the markers have moved it
		}
		return nil, fmt.Errorf("the command is not valid shell code (-q takes it as plain words): %s", reason)
	}
	var path []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, n)
		for _, name := range marker.FindAllString(literal(n), -1) {
			h := left[name]
			if h == nil {
				continue
			}
			var ok bool
			before, after, _ := strings.Cut(code, name)
			if h.context, ok = contextOf(path); !ok || escapes(before) && h.reopen != "'" {
				continue
			}
			if strings.IndexAny(after, "<>") == 0 && h.close == "" { // 2>file
				h.always = true
			}
			delete(left, name)
			if w := argument(path); w != nil && h.column == 0 {
				words = append(words, w)
			}
		}
		return true
	})
	if len(left) > 0 {
		h := left[slices.Min(slices.Collect(maps.Keys(left)))]
		return nil, fmt.Errorf("%[1]s can't be quoted where it stands: after $ or \\, in a name, or in a quoted here-document. Put x=%[1]s; first, and use the variable", h.name)
	}
	return words, nil
}

// ascii hides from the parser, at the same offsets, the bytes that it would treat
// otherwise than a shell does.
func ascii(code string) *strings.Reader {
	b := []byte(code)
	for i, c := range b {
		if c >= 0x80 || c == '\r' {
			b[i] = '.'
		}
	}
	return strings.NewReader(string(b))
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

// escapes reports whether code ends in a backslash that would act on what follows.
func escapes(code string) bool { return (len(code)-len(strings.TrimRight(code, `\`)))%2 == 1 }

// argument returns the innermost word in path, if it is one of a list of words.
func argument(path []syntax.Node) syntax.Node {
	for i, n := range slices.Backward(path) {
		if is[*syntax.Word](n) {
			var c context
			if c.enter(path[i-1], n); c.list {
				return n
			}
			break
		}
	}
	return nil
}
