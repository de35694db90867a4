package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// holes yields the replacement strings that stand for inputs.
func (t *Template) holes(yield func(*hole) bool) {
	for _, s := range t.spans {
		for _, p := range s.parts {
			if p.hole != nil && !p.hole.counter() && !yield(p.hole) {
				return
			}
		}
	}
}

// Columns returns the columns that t uses. They count from 1, or from the end if
// negative, and 0 is all of them.
func (t *Template) Columns() (columns []int) {
	for h := range t.holes {
		if h.fallback == "" {
			columns = append(columns, h.column)
		} else {
			columns = append(columns, 0) // it may be empty or missing
		}
	}
	return columns
}

// CheckValues returns an error if input is too short for a replacement string within
// a word, as in out/{2}. One that is a whole argument is only left out.
func (t *Template) CheckValues(input []string) error {
	for h := range t.holes {
		if h.lacks(input) && !h.wholeWord && h.fallback == "" {
			return fmt.Errorf("%s would be empty in the job for %.40q: give --allow-empty if that is meant", h.name, input)
		}
	}
	return nil
}

var (
	// braces are those that may hold a name, with what comes before them and an edit after it.
	braces = regexp.MustCompile(`([$%{]?)\{([^{}]+?)[./]{0,2}\}`)

	// likeName leaves out brace expansion, JSON, counts in patterns and most code.
	likeName = regexp.MustCompile(`^[\pL_][\pL\pM\d_]*(?:[ .-][\pL\pM\d_]+)*$`)
	likeAwk  = regexp.MustCompile(`^(?:print|printf|next|nextfile|exit|getline|delete|return|break|continue)(?: |$)`)
)

// CheckNames returns an error if t, parsed with a table's names, has a {name} that
// matches none of them or several. Its jobs would run with the wrong text.
func (t *Template) CheckNames(names []string) error {
	if len(names) == 0 && !t.appended { // it goes by numbers, so its braces are text
		return nil
	}
	for _, s := range t.spans {
		for _, p := range s.parts {
			for _, m := range braces.FindAllStringSubmatch(p.text, -1) {
				ownedByAnother := m[1] != "" // ${var}, curl's %{http_code}, a template's {{end}}
				if err := unmatched(m[2], names); err != nil && !ownedByAnother {
					return err
				}
			}
			if h := p.hole; h != nil && 0 < h.column && h.column <= len(names) {
				name := names[h.column-1]
				if name != "" && strings.HasPrefix(h.name, "{"+name) && slices.Contains(names[h.column:], name) {
					return fmt.Errorf("%s matches several columns of %.40q: rename one, or use its number", h.name, names)
				}
			}
		}
	}
	return nil
}

// unmatched says why text in braces names no column, or returns nil if it was not meant to.
func unmatched(text string, names []string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
		return fmt.Errorf("{%s} matches no column, since letter case counts: the header has {%s}", text, names[i])
	}
	if !likeName.MatchString(text) || likeAwk.MatchString(text) {
		return nil
	}
	asText := fmt.Sprintf("If the braces are only text, write { %s } or {''%[1]s}", text)
	if len(names) == 0 {
		return fmt.Errorf("{%s} matches no column, since the table was read without --header :. %s", text, asText)
	}
	cause := "The header must be the first row, with no title above it. " + asText
	for _, name := range names {
		if i := strings.IndexAny(name, ",;|\t"); i >= 0 && strings.Contains(strings.ToLower(name), strings.ToLower(text)) {
			cause = fmt.Sprintf("If %q parts the columns, give --colsep %[1]q", name[i])
		}
	}
	return fmt.Errorf("{%s} matches no column of %.40q. %s", text, names, cause)
}
