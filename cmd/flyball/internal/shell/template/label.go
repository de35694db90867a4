package template

import (
	"slices"
	"strings"
)

// A Label is text with replacement strings that no shell reads, such as a tag or
// the name of a file. A nil Label is empty.
type Label struct{ parts []part }

// Label parses text. It returns nil if that is empty.
func (f Flags) Label(text string) (*Label, error) {
	if text == "" {
		return nil, nil
	}
	parts, err := f.cut(text)
	return &Label{parts}, err
}

// Path is [Flags.Label] for the name of a file, none of whose elements an edit may leave empty.
func (f Flags) Path(text string) (*Label, error) {
	l, err := f.Label(text)
	if l == nil || err != nil {
		return nil, err
	}
	for i, p := range l.parts[:len(l.parts)-1] {
		after, last := l.parts[i+1].text, i == len(l.parts)-2
		p.hole.inPath = (strings.HasSuffix(p.text, "/") || i == 0 && p.text == "") && (strings.HasPrefix(after, "/") || last && after == "")
	}
	return l, nil
}

// Varies reports whether l has a replacement string.
func (l *Label) Varies() bool { return l != nil && len(l.parts) > 1 }

// NeedsTotal reports whether l uses [Values.Total].
func (l *Label) NeedsTotal() bool { return l != nil && needsTotal(l.parts) }

// NeedsTotal reports whether t uses [Values.Total].
func (t *Template) NeedsTotal() bool {
	return slices.ContainsFunc(t.spans, func(s span) bool { return needsTotal(s.parts) })
}

func needsTotal(parts []part) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.hole != nil && p.hole.total })
}

// Text returns l for the job j.
func (l *Label) Text(j Values) (string, error) {
	if l == nil {
		return "", nil
	}
	var text strings.Builder
	for _, p := range l.parts {
		text.WriteString(p.text)
		if p.hole != nil {
			values, err := p.hole.values(j, j.Input)
			if err != nil {
				return "", err
			}
			text.WriteString(strings.Join(values, " "))
		}
	}
	return text.String(), nil
}
