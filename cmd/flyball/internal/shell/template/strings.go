package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// standard are the replacement strings that need no flag, by what is in their braces.
var standard = map[string]meaning{
	"":   {edit: unchanged},
	".":  {edit: stem(1), keepsName: true},
	"/":  {edit: baseName, keepsName: true},
	"//": {edit: dirName, keepsName: true},
	"/.": {edit: edit(baseName).then(stem(1)), keepsName: true},
	"#":  {number: func(j Values) string { return strconv.Itoa(j.Seq) }},
	"%":  {number: func(j Values) string { return strconv.Itoa(j.Slot) }},
}

// perlString matches {= code =}, with a column before or after the first =.
var perlString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^\{(-?\d+)?=(-?\d+)?(.*?)=\}`) })

// Rename makes name stand for what the replacement string old does, and old plain text.
func (f *Flags) Rename(old, name string) {
	if f.renamed == nil {
		f.renamed = map[string]string{}
	}
	maps.DeleteFunc(f.renamed, func(_, o string) bool { return o == old && !strings.HasPrefix(old, "{=") })
	f.renamed[name] = old
}

// retired reports whether the replacement string s has been given another name.
func (f Flags) retired(s string) bool {
	return s == "{}" && f.Replace != "" && f.Replace != s || slices.Contains(slices.Collect(maps.Values(f.renamed)), s)
}

// cut splits text at its replacement strings.
func (f Flags) cut(text string) ([]part, error) {
	var parts []part
	start := 0
	for i := 0; i < len(text); {
		h, err := f.holeAt(text[i:])
		if err != nil {
			return nil, err
		} else if h == nil {
			i++
			continue
		}
		h.allowEmpty = f.AllowEmpty
		parts = append(parts, part{text[start:i], h})
		i += len(h.name)
		start = i
	}
	return append(parts, part{text: text[start:]}), nil
}

// holeAt returns the replacement string that text begins with, or nil.
func (f Flags) holeAt(text string) (*hole, error) {
	var name, old string
	if strings.HasPrefix(text, f.Replace) {
		name, old = f.Replace, "{}"
	}
	for n, o := range f.renamed {
		if len(n) > len(name) && strings.HasPrefix(text, n) {
			name, old = n, o
		}
	}
	if name == "" {
		return f.bracedAt(text)
	}
	h, err := Flags{}.bracedAt(old)
	if h != nil {
		h.name = name
	}
	return h, err
}

// bracedAt is holeAt for the strings that are written in braces.
func (f Flags) bracedAt(text string) (*hole, error) {
	if text[0] != '{' {
		return nil, nil
	}
	if m := perlString().FindStringSubmatch(text); m != nil {
		column, _ := strconv.Atoi(m[1] + m[2]) // 0 if there is none
		e, err := parsePerl(m[3])
		if err != nil {
			return nil, fmt.Errorf("%s is not supported, as flyball runs no Perl: %w. It takes s/old/new/, and --plus has other edits", m[0], err)
		}
		return &hole{name: m[0], column: column, meaning: meaning{edit: e}}, nil
	}
	inside, _, closed := strings.Cut(text[1:], "}")
	if !closed {
		return nil, nil
	}
	name := text[:len(inside)+2]
	for column, rest := range f.columnsAt(inside) {
		m, ok, err := f.meaningOf(rest)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case !ok, m.number != nil && rest != inside:
		case rest == "" && !slices.Contains(f.Names, inside) && f.retired("{}"): // with -I, {1} is text as {} is
		default:
			return &hole{name: name, column: column, meaning: m}, nil
		}
	}
	return nil, nil
}

// columnsAt yields each way to read inside as a column, which may be left out, and an ending.
func (f Flags) columnsAt(inside string) func(yield func(column int, rest string) bool) {
	return func(yield func(int, string) bool) {
		for end := len(inside); end > 0; end-- {
			column := slices.Index(f.Names, inside[:end]) + 1
			if column > 0 && !yield(column, inside[end:]) {
				return
			}
		}
		more := yield(0, inside)
		rest := strings.TrimLeft(strings.TrimPrefix(inside, "-"), "0123456789")
		if column, err := strconv.Atoi(inside[:len(inside)-len(rest)]); more && err == nil {
			yield(column, rest)
		}
	}
}

// meaningOf returns what the replacement string with that ending stands for, if there is one.
func (f Flags) meaningOf(ending string) (m meaning, ok bool, err error) {
	if old, ok := f.renamed["{"+ending+"}"]; ok {
		h, err := Flags{}.bracedAt(old)
		if h == nil {
			return m, false, err
		}
		return h.meaning, true, nil
	}
	if m, ok := standard[ending]; ok {
		return m, ending == "" || !f.retired("{"+ending+"}"), nil
	}
	if f.Plus {
		return parsePlus(ending)
	}
	return m, false, nil
}

// joinPerl makes one word of each {= code =} that the shell has split into several.
func joinPerl(words []string) (joined []string) {
	for len(words) > 0 {
		n := 1
		if open := strings.LastIndex(words[0], "{"); open >= 0 && perlString().MatchString(words[0][open:]+"=}") && !strings.Contains(words[0][open:], "=}") {
			n += 1 + slices.IndexFunc(words[1:], func(w string) bool { return strings.Contains(w, "=}") })
		}
		joined, words = append(joined, strings.Join(words[:n], " ")), words[n:]
	}
	return joined
}
