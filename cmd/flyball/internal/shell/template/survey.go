package template

import (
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
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, n)
		for _, name := range marker.FindAllString(literal(n), -1) {
			if left[name] != nil && left[name].enter(code, name, path) {
				delete(left, name)
				s.placeInWord(code, name, argument(path))
			}
		}
		return true
	})
	if len(left) > 0 {
		h := left[slices.Min(slices.Collect(maps.Keys(left)))]
		return fmt.Errorf("%[1]s can't be quoted where it stands: after $ or \\, in a name, or in a quoted here-document. Put x=%[1]s; first in that script, and use the variable", h.name)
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
func (s *survey) placeInWord(code, name string, w *syntax.Word) {
	h := s.holes[name]
	if w == nil {
		h.startsWord, h.word, h.glue = false, nil, ""
		return
	}
	outerText := h.wordText
	h.wordText = s.text(w.Parts, bareEscape)
	h.wholeWord = h.wordText == name
	h.inPath = !h.wholeWord && slices.Contains(strings.Split(h.wordText, "/"), name)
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
	}
}

// escapes reports whether code ends in a backslash that would act on what follows.
func escapes(code string) bool { return (len(code)-len(strings.TrimRight(code, `\`)))%2 == 1 }

// argument returns the innermost word in path, if it is one of a list of words.
func argument(path []syntax.Node) *syntax.Word {
	for i, n := range slices.Backward(path) {
		if w, ok := n.(*syntax.Word); ok {
			var c context
			c.enter(path[i-1], n)
			if c.list {
				return w
			}
			break
		}
	}
	return nil
}
