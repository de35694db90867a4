package template

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A hole is a replacement string.
type hole struct {
	name   string // as it was written
	column int    // from 1, or from the end if negative; 0 is all of them
	edit   string // ".", "/", "//", "/.", or "#" or "%" in place of the input

	contexts   []context // one for each shell that reads it, the outermost first
	hazard     *hazard
	startsWord bool   // it begins an argument, so a leading dash would make an option
	wholeWord  bool   // it is all of an argument
	wordText   string // of the innermost argument that it is in

	// With Repeat, either a word of the command is repeated for each value, or
	// the values are joined by glue, which is code for the innermost shell.
	word *syntax.Word
	glue string
}

// separators part the elements of a path.
var separators = "/" + strings.Trim(string(os.PathSeparator), "/")

var perl = regexp.MustCompile(`(?s)\{(-?\d+)?=.*?=\}`)

// cut splits text at its replacement strings.
func (f Flags) cut(text string) ([]part, error) {
	whole := cmp.Or(f.Replace, "{}")
	if code := perl.FindString(strings.ReplaceAll(text, whole, "_")); code != "" {
		return nil, fmt.Errorf("%s: the replacement string {= =} is not supported, as it runs Perl", code)
	}
	var parts []part
	start := 0
	for i := 0; i < len(text); {
		h := f.holeAt(text[i:], whole)
		if h == nil {
			i++
			continue
		}
		parts = append(parts, part{text[start:i], h})
		i += len(h.name)
		start = i
	}
	return append(parts, part{text: text[start:]}), nil
}

// holeAt returns the replacement string that text begins with, or nil.
func (f Flags) holeAt(text, whole string) *hole {
	if strings.HasPrefix(text, whole) {
		return &hole{name: whole}
	}
	if text[0] != '{' {
		return nil
	}
	inside, _, closed := strings.Cut(text[1:], "}")
	if !closed || inside == "" {
		return nil
	}
	h := &hole{name: text[:len(inside)+2]}
	if inside == "#" || inside == "%" {
		h.edit = inside
		return h
	}
	for _, h.edit = range []string{"", "//", "/.", "/", "."} {
		column, ok := strings.CutSuffix(inside, h.edit)
		if !ok {
			continue
		} else if column == "" {
			return h
		}
		h.column = slices.Index(f.Names, column) + 1
		if h.column > 0 {
			return h
		}
		// With -I, {1} is text as {} is.
		if n, err := strconv.Atoi(column); err == nil && column[0] != '+' && (h.edit != "" || whole == "{}") {
			h.column = n
			return h
		}
	}
	return nil
}

func (h *hole) counter() bool { return h.edit == "#" || h.edit == "%" }

// lacks reports whether input has no value in h's column.
func (h *hole) lacks(input []string) bool { return max(h.column, -h.column) > len(input) }

// values returns what h stands for. all is the part of j's input that {} means.
func (h *hole) values(j Values, all []string) ([]string, error) {
	switch column := h.column; {
	case h.edit == "#":
		return []string{strconv.Itoa(j.Seq)}, nil
	case h.edit == "%":
		return []string{strconv.Itoa(j.Slot)}, nil
	case h.lacks(j.Input):
		return nil, nil
	case column > 0:
		all = j.Input[column-1:][:1]
	case column < 0:
		all = j.Input[len(j.Input)+column:][:1]
	}
	edited := make([]string, len(all))
	for i, v := range all {
		edited[i] = editPath(v, h.edit)
		if edited[i] == "" && v != "" { // rm -rf out/{/} would remove out/
			return nil, fmt.Errorf("%q has no base name for %s", v, h.name)
		}
		if h.startsWord && strings.HasPrefix(edited[i], "-") && exists(v) {
			edited[i] = "./" + edited[i]
		}
	}
	return edited, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func editPath(path, edit string) string {
	switch edit {
	case "":
		return path
	case "/":
		path = strings.TrimRight(path, separators)
		return path[strings.LastIndexAny(path, separators)+1:]
	case "/.":
		return editPath(editPath(path, "/"), ".")
	case ".":
		// The dots that begin a name, as in .profile and .., begin no extension.
		name := strings.TrimLeft(path[strings.LastIndexAny(path, separators)+1:], ".")
		return strings.TrimSuffix(path, filepath.Ext(name))
	}
	// As dirname does it: path.Dir would also clean what is left.
	trimmed := strings.TrimRight(path, separators)
	i := strings.LastIndexAny(trimmed, separators)
	if i < 0 && (trimmed != "" || path == "") {
		return "."
	}
	return cmp.Or(strings.TrimRight(trimmed[:i+1], separators), path[:1])
}
