package template

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A hole is a replacement string.
type hole struct {
	name   string // as it was written
	column int    // from 1, or from the end if negative; 0 is all of them
	meaning

	contexts   []context // one for each shell that reads it, the outermost first
	hazard     *hazard
	startsWord bool   // it begins an argument, so a leading dash would make an option
	wholeWord  bool   // it is all of an argument
	inPath     bool   // it is all of one element of a longer path
	wordText   string // of the innermost argument that it is in
	allowEmpty bool

	// With Repeat, either a word of the command is repeated for each value, or
	// the values are joined by glue, which is code for the innermost shell.
	word *syntax.Word
	glue string
}

// A meaning is what a replacement string stands for: a number, or else each value after an edit.
type meaning struct {
	number func(Values) string
	total  bool // the number goes by how many jobs there are

	edit      edit
	keepsName bool   // the edit must leave something
	fallback  string // stands in for a value that is empty or missing
}

func (h *hole) counter() bool { return h.number != nil }

// lacks reports whether input has no value in h's column.
func (h *hole) lacks(input []string) bool { return max(h.column, -h.column) > len(input) }

// values returns what h stands for. all is the part of j's input that {} means.
func (h *hole) values(j Values, all []string) ([]string, error) {
	switch column := h.column; {
	case h.counter():
		return []string{h.number(j)}, nil
	case h.lacks(j.Input) && h.fallback != "":
		all = []string{""}
	case h.lacks(j.Input):
		return nil, nil
	case column > 0:
		all = j.Input[column-1:][:1]
	case column < 0:
		all = j.Input[len(j.Input)+column:][:1]
	}
	edited := make([]string, len(all))
	for i, v := range all {
		switch e := h.edit(v); {
		case e == "" && h.fallback != "":
			edited[i] = h.fallback
		case e == "" && v != "" && h.keepsName: // rm -rf out/{/} would remove out/
			return nil, fmt.Errorf("%q has no base name for %s", v, h.name)
		case e == "" && v != "" && h.inPath && !h.allowEmpty:
			return nil, fmt.Errorf("%s leaves nothing of %q, so its path would name another folder: give --allow-empty if that is meant", h.name, v)
		case h.startsWord && strings.HasPrefix(e, "-") && !h.addsDash(v) && exists(j.path(v)):
			edited[i] = "./" + e
		default:
			edited[i] = e
		}
	}
	return edited, nil
}

// addsDash reports whether it is h's own edit that makes an option of v, as {= s/^/-I/ =} does.
func (h *hole) addsDash(v string) bool {
	return strings.HasPrefix(h.edit(strings.ReplaceAll(v, "-", "_")), "-")
}

// path returns the file that j means by name.
func (j Values) path(name string) string {
	if j.Dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.Dir, name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
